#include "preload/report/own_code.h"

#include <argz.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/loaded.h"
#include "base/options.h"
#include "base/output.h"

/* Lists as in argz.h, constant once they are read. */
static struct cg_text packages; /* as paths: "a/b" for a.b */
static struct cg_text folders;

static void add(struct cg_text *list, const char *path)
{
    size_t length = strlen(path);

    while (length && path[length - 1] == '/')
        length--;
    cg_text_printf(list, "%.*s%c", (int)length, path, '\0');
}

static void add_entry(char *entry)
{
    if (!strchr(entry, '/') && *entry != '.') {
        for (char *at = entry; (at = strpbrk(at, ".-")); at++)
            *at = *at == '.' ? '/' : '_';
        add(&packages, entry);
        return;
    }

    /* Python names a file by the way that it found it, with or without links. */
    char *real = realpath(entry, NULL);
    add(&folders, entry);
    if (real)
        add(&folders, real);
    else
        cg_say("CUDAGUARD_OWN_CODE: there is no folder \"%s\".", entry);
    free(real);
}

static void read_setting(void)
{
    char *setting = strdup(cg_options.own_code);

    for (char *rest = setting, *entry; (entry = strsep(&rest, ",:"));) {
        for (size_t end = strlen(entry); end && entry[end - 1] == ' '; end--)
            entry[end - 1] = '\0';
        if (*(entry += strspn(entry, " ")))
            add_entry(entry);
    }
    free(setting);
}

void cg_own_code_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_setting);
}

/* What follows the first entry of `list` past `entry` that `path` starts with, or NULL. */
static const char *after(const struct cg_text *list, const char **entry, const char *path)
{
    while (path && (*entry = argz_next(list->data, list->length, *entry)))
        if (strncmp(path, *entry, strlen(*entry)) == 0)
            return path + strlen(*entry);
    return NULL;
}

bool cg_is_own_code(const char *file)
{
    const char *entry = NULL;

    for (const char *rest; (rest = after(&packages, &entry, cg_path_in_packages(file)));)
        if (*rest == '/' || strcmp(rest, ".py") == 0)
            return true;
    /* A project's folder often holds its virtual environment. */
    for (const char *rest; (rest = after(&folders, &entry, file));)
        if (*rest == '/' && !cg_path_in_packages(rest))
            return true;
    return false;
}
