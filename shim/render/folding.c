#include "render/folding.h"

#include <string.h>

#include "base/loaded.h"
#include "explain/code/authors.h"
#include "explain/code/user_line.h"

#define MOST_OWNERS 4
#define NAME_LIMIT 40

static bool is_users(const cJSON *frame)
{
    const char *module = cg_json_text(frame, "module");

    if (module && (cg_json_is(frame, "function", "_start") || strstr(module, "/bin/python") ||
                   strstr(module, "/lib-dynload/") ||
                   (strstr(module, "-packages/") && !cg_json_get(frame, "file"))))
        return false;
    return cg_frame_is_users(frame);
}

bool cg_frame_stands_out(const cJSON *holder, const cJSON *frame)
{
    return is_users(frame) || frame == cg_user_frame(holder) || frame == cg_inner_frame(holder) ||
           frame == cg_backward_frame(holder);
}

/* These show the way through an installed model. */
static bool is_models(const cJSON *frame)
{
    return cg_json_is(frame, "function", "forward") && !cg_json_get(frame, "offset") &&
           cg_author_of(frame) == CG_BY_PACKAGE;
}

int cg_fold_length(const cJSON *holder, const cJSON *frame)
{
    const cJSON *chosen = cg_user_frame(holder);
    const cJSON *inner = cg_inner_frame(holder);
    const cJSON *backward = cg_backward_frame(holder);
    int length = 0;

    for (; frame && frame != chosen && frame != inner && frame != backward && !is_users(frame) &&
           !is_models(frame);
         frame = frame->next)
        length++;
    return length > 1 ? length : 0;
}

/* The Python package or the library that a frame belongs to. */
static void append_owner(struct cg_text *text, const cJSON *frame)
{
    const char *module = cg_json_text(frame, "module");
    const char *file = cg_json_words(frame, "file");
    const char *package = cg_path_in_packages(file);
    const char *name = module                                                 ? cg_file_name(module)
                       : package                                              ? package
                       : strstr(file, "/python3") || strstr(file, "<frozen ") ? "Python"
                                                                              : "generated code";

    cg_text_append(text, name, strcspn(name, "/."));
}

void cg_fold_describe(struct cg_text *text, const cJSON *frame, int length)
{
    struct cg_text owners[MOST_OWNERS + 1] = {{0}};
    int count = 0;

    cg_text_printf(text, "%d frames in ", length);
    for (; length-- > 0 && count <= MOST_OWNERS; frame = frame->next) {
        int seen = 0;

        append_owner(&owners[count], frame);
        while (strcmp(cg_text_string(&owners[seen]), cg_text_string(&owners[count])) != 0)
            seen++;
        if (seen < count) {
            cg_text_free(&owners[count]);
            continue;
        }
        cg_text_printf(text, count ? ", " : "");
        cg_text_printable(text, count < MOST_OWNERS ? cg_text_string(&owners[count]) : "...",
                          NAME_LIMIT);
        count++;
    }
    while (count > 0)
        cg_text_free(&owners[--count]);
}
