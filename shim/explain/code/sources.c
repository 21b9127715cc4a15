#include "explain/code/sources.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/loaded.h"
#include "base/shortage.h"
#include "explain/code/user_line.h"
#include "reader/tidy.h"
#include "trace/secrets.h"
#include "trace/stamp.h"

#define MOST_QUOTES 2000
#define LONGEST_QUOTE 200
#define LARGEST_SOURCE (64 << 20)

struct quoting {
    const cJSON *trace;
    bool is_trusted;
    int left;
};

static bool is_source_file(const char *path)
{
    static const char *const extensions[] = {".py",  ".pyx", ".c",   ".cc", ".cpp", ".cxx",
                                             ".cu",  ".cuh", ".h",   ".hh", ".hpp", ".inl",
                                             ".f90", ".F90", ".cuf", ".rs", ".go",  ".jl"};
    const char *dot = strrchr(path, '.');

    for (size_t i = 0; dot && i < CG_COUNT(extensions); i++)
        if (strcmp(dot, extensions[i]) == 0)
            return true;
    return false;
}

/* The caller frees it. NULL if the frame names no file that exists. */
static char *path_of(const cJSON *frame, const char *folder)
{
    const char *file = cg_json_text(frame, "file");
    struct cg_text path = {0};

    if (!file)
        return NULL;
    cg_text_printf(&path, "%s/%s", file[0] != '/' && folder ? folder : "", file);

    char *real = realpath(path.data, NULL);
    if (!real && errno == ENOMEM)
        cg_shortage_check(NULL);
    cg_text_free(&path);
    return real;
}

/* The caller frees it. NULL if there is none, or it is blank. */
static char *read_line(const char *path, uint64_t number)
{
    struct stat status;
    /* Reading a pipe or a terminal would block, or take the program's input. */
    bool is_plain = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    status.st_size <= LARGEST_SOURCE;
    errno = 0;

    FILE *file = is_plain ? fopen(path, "re") : NULL;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = 0;

    while (file && number > 0 && (length = getline(&line, &capacity, file)) > 0)
        number--;
    if (errno == ENOMEM)
        cg_shortage_check(NULL);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    if (file)
        fclose(file);
    if (length > 0)
        return line;
    free(line);
    return NULL;
}

/* Where a byte of `line` went in its quote, or -1 if that is among what masking has changed. */
static double place_in_quote(const char *line, const char *quote, double place)
{
    size_t length = strlen(line), quoted = strlen(quote);

    if (place < 0 || place > (double)length)
        return -1;

    size_t rest = length - (size_t)place;
    if (strncmp(line, quote, (size_t)place) == 0)
        return place;
    return rest <= quoted && strcmp(line + (size_t)place, quote + quoted - rest) == 0
               ? (double)(quoted - rest)
               : -1;
}

static void set_mark(cJSON *frame, const char *line, size_t indent, const char *quote)
{
    double start =
        place_in_quote(line + indent, quote, cg_json_number(frame, "column", -1) - (double)indent);
    double end = place_in_quote(line + indent, quote,
                                cg_json_number(frame, "end_column", -1) - (double)indent);

    if (start >= 0 && end > start) {
        cg_json_set(cg_json_member(frame, "mark"), "start", cg_json_double(start));
        cg_json_set(cg_json_member(frame, "mark"), "end", cg_json_double(end));
    }
}

void cg_source_set(cJSON *frame, const char *line, const char *comment)
{
    size_t indent = strspn(line, " \t");
    struct cg_text masked = {0};
    struct cg_text quote = {0};

    cg_secrets_mask_source(&masked, line + indent, comment);
    cg_text_printable(&quote, cg_text_string(&masked), LONGEST_QUOTE);
    cg_json_set(frame, "source", cg_json_string(quote.data));
    set_mark(frame, line, indent, cg_text_string(&quote));
    cg_text_free(&quote);
    cg_text_free(&masked);
}

void cg_source_attach(cJSON *frame, const char *folder)
{
    char *path = cg_json_get(frame, "source") ? NULL : path_of(frame, folder);
    char *line = read_line(path, cg_json_word(frame, "line"));

    if (line)
        cg_source_set(frame, line,
                      fnmatch("*.@(c*|h*|inl|rs|go)", cg_file_name(path), FNM_EXTMATCH) ? "#"
                                                                                        : "//");
    free(line);
    free(path);
}

static void attach_if_allowed(cJSON *frame, const struct quoting *quoting)
{
    const char *stamp =
        cg_json_text(cg_json_get(quoting->trace, "files"), cg_json_words(frame, "file"));
    /* A link may lead to anything. */
    char *path =
        stamp || quoting->is_trusted ? path_of(frame, cg_trace_folder(quoting->trace)) : NULL;

    if (path && (cg_stamp_matches(path, stamp) || (quoting->is_trusted && is_source_file(path))))
        cg_source_attach(frame, cg_trace_folder(quoting->trace));
    free(path);
}

static void attach(cJSON *holder, void *context)
{
    const char *stacks[] = {cg_python_stack_key(holder), "native_stack"};
    struct quoting *quoting = context;
    const cJSON *chosen = cg_user_frame(holder);
    const cJSON *inner = cg_inner_frame(holder);

    for (size_t i = 0; i < CG_COUNT(stacks); i++)
        CG_JSON_EACH (frame, cg_json_get(holder, stacks[i]))
            if ((frame == chosen || frame == inner || (i == 0 && cg_frame_is_users(frame))) &&
                quoting->left-- > 0)
                attach_if_allowed(frame, quoting);
}

void cg_sources_attach(cJSON *trace, bool is_trusted)
{
    static const char *const quoted[] = {"culprit", "error", "later_faults", "findings"};

    for (size_t i = 0; i < CG_COUNT(quoted); i++)
        cg_visit_stack_holders(cg_json_get(trace, quoted[i]), attach,
                               &(struct quoting){trace, is_trusted, MOST_QUOTES});
}

void cg_sources_vouch(cJSON *trace, const char *path)
{
    if (path && !cg_json_get(cg_json_get(trace, "files"), path) && cg_trace_outlives(trace, path))
        cg_json_set(cg_json_member(trace, "files"), path, cg_json_string(cg_stamp_of(path).text));
}
