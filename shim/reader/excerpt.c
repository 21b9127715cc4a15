#include "reader/excerpt.h"

#include <stdbool.h>
#include <string.h>

#define STAMP "0123456789:.,/-"
#define SHORTEST_STAMP 5

static void blank(char *from, const char *to)
{
    for (; from < to; from++)
        *from = *from == '\n' ? '\n' : ' ';
}

/* Where the line goes on after the prefix, or NULL. Times may differ, but not a rank's number. */
static char *after_prefix(char *line, const char *prefix, const char *end)
{
    while (prefix < end) {
        size_t stamp = strspn(prefix, STAMP);

        if (stamp >= SHORTEST_STAMP && strspn(line, STAMP) >= SHORTEST_STAMP) {
            prefix += stamp;
            line += strspn(line, STAMP);
        } else if (*prefix++ != *line++) {
            return NULL;
        }
        /* A column may be padded. */
        prefix += strspn(prefix, " \t");
        line += strspn(line, " \t");
    }
    return line;
}

void cg_excerpt_blank_around(char *text, char *mark)
{
    char *start = memrchr(text, '{', (size_t)(mark - text));
    char *prefix = memrchr(text, '\n', (size_t)(mark - text));

    if (!start)
        return;
    /* The mark comes first in a trace, unless its keys were sorted. */
    if (memchr(start, '}', (size_t)(mark - start)))
        start = strchr(text, '{');
    prefix = prefix ? prefix + 1 : text;
    prefix += strspn(prefix, " \t");

    /* Without a prefix there are no lines to tell apart. Its own line is blanked last. */
    char *end = prefix + strcspn(prefix, "\"{");
    bool has_prefix = prefix + strspn(prefix, "]}, ") < end;
    for (char *line = start; has_prefix && (line = strchr(line, '\n'));) {
        line += 1 + strspn(line + 1, " \t");

        char *rest = line == prefix ? line : after_prefix(line, prefix, end);
        blank(line, rest ? rest : strchrnul(line, '\n'));
    }
    blank(prefix, has_prefix ? end : prefix);
    blank(text, start);
}
