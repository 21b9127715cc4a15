#include "render/privacy.h"

#include <argz.h>
#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define LIST_LIMIT 16384
#define NAME_ENDS "/\\:;,=\"'() \t\n"
/* A shorter name is hidden only where it names a folder. */
#define SHORTEST_WORD 3

static const char *next_in(const struct cg_text *list, const char *entry)
{
    return argz_next(list->data, list->length, entry);
}

static void remember(struct cg_text *list, const char *start, size_t length)
{
    for (const char *entry = next_in(list, NULL); entry; entry = next_in(list, entry))
        if (strlen(entry) == length && memcmp(entry, start, length) == 0)
            return;
    if (!length || list->length > LIST_LIMIT)
        return;
    cg_text_append(list, start, length);
    cg_text_append(list, "", 1);
}

static void remember_user(struct cg_privacy *privacy, const char *name, size_t length)
{
    /* These name nobody, and hiding them would spoil names such as model_runner.py. */
    static const char *const stock[] = {"root", "runner", "user", "ubuntu", "app", "ray"};

    for (size_t i = 0; i < CG_COUNT(stock); i++)
        if (strlen(stock[i]) == length && strncmp(name, stock[i], length) == 0)
            return;
    remember(&privacy->users, name, length);
}

static void remember_home(struct cg_privacy *privacy, const char *home)
{
    size_t length = home ? strlen(home) : 0;

    while (length && home[length - 1] == '/')
        length--;
    if (length)
        remember(&privacy->homes, home, length);
}

void cg_privacy_learn_own(struct cg_privacy *privacy)
{
    const struct passwd *account = getpwuid(getuid());
    const char *names[] = {getenv("USER"), getenv("LOGNAME"), getenv("SUDO_USER"),
                           account ? account->pw_name : NULL};

    for (size_t i = 0; i < CG_COUNT(names); i++)
        if (names[i])
            remember_user(privacy, names[i], strlen(names[i]));
    remember_home(privacy, getenv("HOME"));
    remember_home(privacy, account ? account->pw_dir : NULL);
    remember_home(privacy, "/root");
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character);
}

static bool starts_path(const char *text, const char *at)
{
    return at == text || !(is_in_word(at[-1]) || strchr("._-~", at[-1]));
}

void cg_privacy_learn_text(struct cg_privacy *privacy, const char *text)
{
    static const char *const marks[] = {"/home/",  "/homes/",         "/Users/",    "/users/",
                                        "/home1/", "/torchinductor_", "/pytest-of-"};

    for (size_t i = 0; i < CG_COUNT(marks); i++)
        for (const char *at = text; (at = strstr(at, marks[i])); at++) {
            const char *name = at + strlen(marks[i]);
            size_t length = strcspn(name, NAME_ENDS);

            /* Large sites sort homes by initial or number: /homes/a/alice, /home1/01234/alice. */
            if (name[length] == '/' && ((length == 1 && name[2] == name[0]) ||
                                        (length && strspn(name, "0123456789") == length))) {
                name += length + 1;
                length = strcspn(name, NAME_ENDS);
            }
            /* A project may have a users/models.py. */
            bool is_file =
                name[length] != '/' && memchr(name, '.', length) && !starts_path(text, at);
            if (!length || name[0] == '.' || is_file)
                continue;
            remember_user(privacy, name, length);
            if (name[-1] == '/' && starts_path(text, at))
                remember(&privacy->homes, at, (size_t)(name + length - at));
        }
}

void cg_privacy_learn(struct cg_privacy *privacy, const cJSON *item)
{
    if (item->valuestring && strchr(item->valuestring, '/'))
        cg_privacy_learn_text(privacy, item->valuestring);
    CG_JSON_EACH (child, item)
        cg_privacy_learn(privacy, child);
}

static size_t home_at(const struct cg_text *homes, const char *text, const char *at)
{
    if (*at != '/' || !starts_path(text, at))
        return 0;
    for (const char *home = next_in(homes, NULL); home; home = next_in(homes, home))
        if (strncmp(at, home, strlen(home)) == 0 && strchr(NAME_ENDS, at[strlen(home)]))
            return strlen(home);
    return 0;
}

static size_t user_at(const struct cg_text *users, const char *text, const char *at)
{
    size_t longest = 0;

    if (at > text && is_in_word(at[-1]))
        return 0;
    for (const char *user = next_in(users, NULL); user; user = next_in(users, user)) {
        size_t length = strlen(user);

        if (strncasecmp(at, user, length) == 0 && !is_in_word(at[length]) &&
            (length >= SHORTEST_WORD || (at > text && at[-1] == '/' && strchr("/", at[length]))))
            longest = CG_MAX(longest, length);
    }
    return longest;
}

void cg_privacy_hide_text(const struct cg_privacy *privacy, char **string)
{
    struct cg_text hidden = {0};
    const char *copied = *string;

    for (const char *at = *string; at && *at;) {
        size_t home = home_at(&privacy->homes, *string, at);
        size_t length = home ? home : user_at(&privacy->users, *string, at);

        if (length) {
            cg_text_printf(&hidden, "%.*s%s", (int)(at - copied), copied, home ? "~" : "<user>");
            copied = at + length;
        }
        at += CG_MAX(length, 1);
    }
    if (!hidden.data)
        return;
    cg_text_printf(&hidden, "%s", copied);
    free(*string);
    *string = hidden.data;
}

/* A user called "host" or "error" must not change what the trace means. */
static bool is_vocabulary(const cJSON *item)
{
    static const char *const keys[] = {"reason", "certainty", "severity", "memory", "kind",
                                       "rule",   "api",       "status",   "mode"};

    for (size_t i = 0; item->string && i < CG_COUNT(keys); i++)
        if (strcmp(item->string, keys[i]) == 0)
            return !strchr(item->valuestring, '/');
    return false;
}

void cg_privacy_hide(const struct cg_privacy *privacy, cJSON *item)
{
    if (item->valuestring && !is_vocabulary(item))
        cg_privacy_hide_text(privacy, &item->valuestring);

    size_t quoted = strlen(cg_json_words(item, "source"));
    CG_JSON_EACH (child, item)
        cg_privacy_hide(privacy, child);
    /* It would lie under something else. */
    if (strlen(cg_json_words(item, "source")) != quoted)
        cg_json_remove(item, "mark");
}

void cg_privacy_free(struct cg_privacy *privacy)
{
    cg_text_free(&privacy->homes);
    cg_text_free(&privacy->users);
}
