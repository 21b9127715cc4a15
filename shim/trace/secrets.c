#include "trace/secrets.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define MASK "***"
#define SHORTEST_TOKEN 16

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("_-.", character));
}

/* By its ending, so that --max-tokens and --tokenizer stay readable. */
static bool names_a_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "token",         "secret", "password", "passwd",    "passphrase", "pwd",
        "key",           "auth",   "sig",      "signature", "credential", "credentials",
        "authorization", "bearer", "key_id",   "key-id",
    };

    for (size_t i = 0; i < CG_COUNT(endings); i++) {
        size_t size = strlen(endings[i]);

        if (length >= size && strncasecmp(name + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

static bool looks_like_a_token(const char *word, size_t length)
{
    static const char *const prefixes[] = {"hf_",   "sk-",         "ghp_",      "gho_",
                                           "ghs_",  "github_pat_", "glpat-",    "xoxb-",
                                           "xoxp-", "AKIA",        "wandb_v1_", "eyJ"};

    for (size_t i = 0; length >= SHORTEST_TOKEN && i < CG_COUNT(prefixes); i++)
        if (strncmp(word, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* After a secret's name, as in key=value, "key": "value" or Bearer value: masks the value. */
static const char *mask_value(struct cg_text *text, const char *at, bool is_option)
{
    size_t gap = strspn(at, "\"' =:");
    bool is_assigned = gap && (is_option || strcspn(at, "=:") < gap);

    if (!is_assigned || !at[gap])
        return at;
    cg_text_append(text, at, gap);
    cg_text_printf(text, MASK);

    /* Only a quote or a URL's next parameter surely ends it. */
    char quote[] = {at[gap - 1], '\0'};
    return at + gap + strcspn(at + gap, strchr("\"'", quote[0]) ? quote : "&\n");
}

/* After "://": masks user and password, if there are any. */
static const char *mask_user(struct cg_text *text, const char *at)
{
    const char *sign = memrchr(at, '@', strcspn(at, "/ \n"));

    if (sign)
        cg_text_printf(text, MASK);
    return sign ? sign : at;
}

void cg_secrets_mask(struct cg_text *text, const char *argument, const char *previous)
{
    if (previous[0] == '-' && !strchr(previous, '=') &&
        names_a_secret(previous, strlen(previous))) {
        cg_text_printf(text, MASK);
        return;
    }
    for (const char *at = argument; *at;) {
        size_t length = 0;

        while (is_name_character(at[length]))
            length++;
        if (strncmp(at, "://", 3) == 0) {
            cg_text_append(text, at, 3);
            at = mask_user(text, at + 3);
        } else if (looks_like_a_token(at, length)) {
            cg_text_printf(text, MASK);
            at += length;
        } else {
            cg_text_append(text, at, CG_MAX(length, 1));
            at = names_a_secret(at, length) ? mask_value(text, at + length, *at == '-')
                                            : at + CG_MAX(length, 1);
        }
    }
}

void cg_secrets_mask_source(struct cg_text *text, const char *line)
{
    /* Only a literal can be a secret: `key = cache[ids]` must stay readable. */
    if (strpbrk(line, "\"'"))
        cg_secrets_mask(text, line, "");
    else
        cg_text_printf(text, "%s", line);
}
