#include "explain/replay/sanitizer.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "explain/code/demangle.h"

#define PREFIX "========="
#define MOST_CALLERS 16

static char *after(char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* "SYMBOL+0x50 in FILE:8", where the offset or the place may be missing. It is cut up. */
static void read_frame(cJSON *frame, char *text)
{
    char *file = strstr(text, " in ");
    char *line = file ? strrchr(file, ':') : NULL;

    if (file)
        *file = '\0';
    if (line) {
        *line = '\0';
        cg_json_set(frame, "file", cg_json_string(file + strlen(" in ")));
        cg_json_set(frame, "line", cg_json_unsigned(strtoull(line + 1, NULL, 10)));
    }

    char *offset = strstr(text, "+0x");
    if (offset) {
        *offset = '\0';
        cg_json_set(frame, "offset", cg_json_hex(strtoull(offset + 1, NULL, 16)));
    }

    /* A function that was not inlined is $KERNEL$FUNCTION. */
    char *function = cg_demangle(strrchr(text, '$') ? strrchr(text, '$') + 1 : text);
    cg_json_set(frame, "function", cg_json_string(function));
    free(function);
}

/* "(3,0,0)" */
static void read_triple(cJSON *place, const char *name, const char *text)
{
    char *at = text ? strchr(text, '(') : NULL;

    for (int i = 0; at && *at && i < 3; i++)
        cg_json_push(cg_json_list(place, name), cg_json_unsigned(strtoull(at + 1, &at, 10)));
}

/* "__global__ read of size 4 bytes" */
static void read_access(cJSON *place, const char *text)
{
    static const char *const spaces[] = {"global", "shared", "local"};
    static const char *const operations[] = {"read", "write", "atomic"};
    const char *size = strstr(text, "of size ");

    for (size_t i = 0; i < CG_COUNT(spaces); i++)
        if (strstr(text, spaces[i]))
            cg_json_set(place, "space", cg_json_string(spaces[i]));
    for (size_t i = 0; i < CG_COUNT(operations); i++)
        if (strstr(text, operations[i]))
            cg_json_set(place, "operation", cg_json_string(operations[i]));
    if (size)
        cg_json_set(place, "bytes",
                    cg_json_unsigned(strtoull(size + strlen("of size "), NULL, 10)));
}

static void read_line(cJSON *place, char *line)
{
    char *rest;

    if ((rest = after(line, "Invalid ")))
        read_access(place, rest);
    else if ((rest = after(line, "at ")))
        read_frame(place, rest);
    else if ((rest = after(line, "Device Frame:")) &&
             cg_json_length(cg_json_get(place, "callers")) < MOST_CALLERS)
        read_frame(cg_json_push(cg_json_list(place, "callers"), cg_json_object()),
                   rest + strspn(rest, " "));
    else if ((rest = after(line, "Access to ")) || (rest = after(line, "Access at ")) ||
             (rest = after(line, "Address ")))
        cg_json_set(place, "address", cg_json_hex(strtoull(rest, NULL, 16)));
    else if ((rest = after(line, "by thread "))) {
        read_triple(place, "thread", rest);
        read_triple(place, "block", strstr(rest, " in block "));
    }
}

cJSON *cg_sanitizer_place(const char *output)
{
    char *copy = strdup(output);
    cJSON *place = cg_json_object();

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        char *text = after(line, PREFIX);

        if (!text)
            continue;
        text += strspn(text, " ");
        /* An empty line ends a report. */
        if (!*text && cg_json_get(place, "thread"))
            break;
        read_line(place, text);
    }
    free(copy);
    if (cg_json_get(place, "function") && cg_json_get(place, "thread"))
        return place;
    cg_json_delete(place);
    return NULL;
}
