#include "explain/sources.h"

#include <stdlib.h>
#include <string.h>

#include "explain/user_line.h"
#include "reader/tidy.h"
#include "trace/secrets.h"

#define MOST_QUOTES 500
#define LONGEST_QUOTE 1000

struct quoting {
    const cJSON *trace;
    bool is_public;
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

static void quote(cJSON *frame, struct quoting *quoting)
{
    const char *file = cg_json_text(frame, "file");
    const char *folder = cg_json_text(cg_json_get(quoting->trace, "process"), "directory");
    struct cg_text path = {0};
    struct cg_text line = {0};
    struct cg_text masked = {0};

    if (!file || quoting->left-- <= 0)
        return;
    cg_text_printf(&path, "%s/%s", file[0] != '/' && folder ? folder : "", file);

    /* A link may lead to anything, and a file edited since then would give the wrong line. */
    char *real = realpath(cg_text_string(&path), NULL);
    if (real && cg_trace_outlives(quoting->trace, real) &&
        (!quoting->is_public || is_source_file(real)))
        cg_source_line_read(&line, real, cg_json_number(frame, "line", 0));
    if (line.length > LONGEST_QUOTE)
        line.data[LONGEST_QUOTE] = '\0';
    /* Only a literal can be a secret: `key = cache[ids]` must stay readable. */
    if (quoting->is_public && strpbrk(cg_text_string(&line), "\"'"))
        cg_secrets_mask(&masked, line.data, "");
    cg_json_set(frame, "source", cg_json_string(cg_text_string(masked.length ? &masked : &line)));
    free(real);
    cg_text_free(&path);
    cg_text_free(&line);
    cg_text_free(&masked);
}

static void attach(cJSON *holder, void *context)
{
    static const char *const stacks[] = {"python_stack", "native_stack"};
    struct quoting *quoting = context;
    const cJSON *chosen = cg_user_frame(holder);

    for (size_t i = 0; i < CG_COUNT(stacks); i++)
        CG_JSON_EACH (frame, cg_json_get(holder, stacks[i])) {
            cg_json_set(frame, "source", cg_json_string(""));
            if (quoting->left > 0 && (frame == chosen || (i == 0 && cg_frame_is_users(frame))))
                quote(frame, quoting);
        }
}

void cg_sources_attach(cJSON *trace, bool is_public)
{
    static const char *const quoted[] = {"culprit", "error", "later_faults", "findings"};
    struct quoting quoting = {trace, is_public, 0};

    cg_visit_stack_holders(trace, attach, &quoting);
    for (size_t i = 0; i < CG_COUNT(quoted); i++) {
        quoting.left = !is_public || cg_trace_is_from_this_host(trace) ? MOST_QUOTES : 0;
        cg_visit_stack_holders(cg_json_get(trace, quoted[i]), attach, &quoting);
    }
}
