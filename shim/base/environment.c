#include "base/environment.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Copies, one after another: a process that sets its title overwrites the originals. */
static char at_start[4 * PATH_MAX];
static int signs_at_start;

/* A program that drops one of these was not aiming at a setting. */
static int count_signs(void)
{
    return (getenv("LD_PRELOAD") != NULL) + (getenv(CG_RUN_FOLDER_VARIABLE) != NULL);
}

__attribute__((constructor)) static void remember(void)
{
    char *end = at_start;

    for (char **each = environ; each && *each; each++)
        if (strncasecmp(*each + strspn(*each, "_ "), "CUDAGUARD_", strlen("CUDAGUARD_")) == 0 &&
            strlen(*each) + 1 < sizeof at_start - (size_t)(end - at_start))
            end = stpcpy(end, *each) + 1;
    signs_at_start = count_signs();
}

static const char *first_dropped(void)
{
    return count_signs() < signs_at_start ? at_start : "";
}

static bool is_still_set(const char *variable)
{
    for (char **each = environ; each && *each; each++)
        if (strncmp(*each, variable, strcspn(variable, "=") + 1) == 0)
            return true;
    return false;
}

void cg_environment_visit(void (*visit)(const char *variable, void *context), void *context)
{
    for (const char *each = first_dropped(); *each; each += strlen(each) + 1)
        if (!is_still_set(each))
            visit(each, context);
    for (char **each = environ; each && *each; each++)
        visit(*each, context);
}

const char *cg_environment_get(const char *name)
{
    const char *value = getenv(name);
    size_t length = strlen(name);

    for (const char *each = first_dropped(); !value && *each; each += strlen(each) + 1)
        if (strncmp(each, name, length) == 0 && each[length] == '=')
            value = each + length + 1;
    return value;
}
