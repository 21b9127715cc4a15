#include "explain/code/mark.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/util.h"

/* Loosest first. Calls and subscripts bind tighter than all of them. */
static const char *const operators[] = {" == != <= >= < > ", " | ",   " ^ ",          " & ",
                                        " << >> ",           " + - ", " * / // % @ ", " ** "};
#define TRAILER CG_COUNT(operators)

struct operation {
    size_t start;
    size_t end; /* 0 if none was found */
    size_t binding;
    bool has_company; /* there is another outside its brackets */
};

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

static size_t skip_string(const char *line, size_t at, size_t end)
{
    char quote = line[at];

    while (++at < end && line[at] != quote)
        at += line[at] == '\\';
    return CG_MIN(at + 1, end);
}

static size_t skip_brackets(const char *line, size_t at, size_t end)
{
    int depth = 0;

    do {
        depth += (strchr("([{", line[at]) != NULL) - (strchr(")]}", line[at]) != NULL);
        at = strchr("'\"", line[at]) ? skip_string(line, at, end) : at + 1;
    } while (at < end && depth > 0);
    return at;
}

/* How tightly the operator at `at` binds, and its length; 0 for what is none, such as "=". */
static size_t read_operator(const char *at, size_t *binding)
{
    for (size_t length = at[1] ? 2 : 1; length > 0; length--) {
        char word[] = {' ', at[0], ' ', ' '};

        memcpy(word + 1, at, length);
        for (*binding = 0; *binding < TRAILER; ++*binding)
            if (memmem(operators[*binding], strlen(operators[*binding]), word, length + 2))
                return length;
    }
    return 0;
}

static bool is_keyword(const char *word, size_t length)
{
    static const char *const keywords[] = {"return", "yield", "await",  "if",  "elif",
                                           "else",   "while", "in",     "not", "and",
                                           "or",     "with",  "assert", "is"};

    for (size_t i = 0; i < CG_COUNT(keywords); i++)
        if (strlen(keywords[i]) == length && memcmp(word, keywords[i], length) == 0)
            return true;
    return false;
}

/* The operation that Python does last in this stretch. */
static struct operation last_operation(const char *line, size_t at, size_t end)
{
    struct operation last = {0};
    bool follows_value = false;
    size_t name = end;

    while (at < end && line[at] != '#') {
        struct operation found = {.start = at};
        size_t next = at + 1, length;

        if (is_in_name(line[at])) {
            while (next < end && is_in_name(line[next]))
                next++;
            follows_value = !is_keyword(line + at, next - at);
            name = at;
        } else if (strchr("([{'\"", line[at])) {
            next = skip_brackets(line, at, end);
            if (follows_value && line[at] == '(' && name < at)
                found = (struct operation){name, at, TRAILER, false};
            else if (follows_value && strchr("([", line[at]))
                found = (struct operation){at, next, TRAILER, false};
            follows_value = true;
            name = end;
        } else if (line[at] != ' ') {
            if (follows_value && (length = read_operator(line + at, &found.binding)))
                found.end = next = CG_MIN(at + length, end);
            follows_value = false;
        }
        if (found.end) {
            bool has_company = last.end;

            last = !last.end || found.binding <= last.binding ? found : last;
            last.has_company = has_company;
        }
        at = next;
    }
    return last;
}

/* Whether something opens around the expression or is done beside it. */
static bool has_surroundings(const char *line, size_t start, size_t end)
{
    const char *after = line + end + strspn(line + end, " :");

    return (*after && *after != '#') || last_operation(line, 0, start).end;
}

struct cg_mark_in_line cg_mark_operation(const char *line, size_t start, size_t end)
{
    if (start >= end || end > strlen(line))
        return (struct cg_mark_in_line){0};

    struct operation last = last_operation(line, start, end);
    /* Of `kernel[grid](...)`, the brackets alone would say less than the whole. */
    if (last.end && line[last.start] == '(')
        last = (struct operation){start, end, TRAILER, false};
    if (!last.end || !(last.has_company || has_surroundings(line, start, end)))
        return (struct cg_mark_in_line){0};
    return (struct cg_mark_in_line){start, end, last.start, last.end};
}
