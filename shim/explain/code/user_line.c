#include "explain/code/user_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/loaded.h"
#include "explain/code/authors.h"
#include "explain/code/signature.h"

#define PATH_LIMIT 300
#define NAME_LIMIT 80

const char *cg_python_stack_key(const cJSON *holder)
{
    return cg_json_get(holder, "compiled_from") ? "compiled_from" : "python_stack";
}

static const cJSON *innermost_by(const cJSON *holder, enum cg_author least)
{
    const cJSON *frame = cg_json_first(cg_json_get(holder, cg_python_stack_key(holder)));

    while (frame && cg_author_of(frame) < least)
        frame = frame->next;
    return frame;
}

static const cJSON *best_by(const cJSON *holder, enum cg_author wanted)
{
    const cJSON *frame = innermost_by(holder, wanted);

    return frame || wanted == CG_BY_LAUNCHER ? frame : best_by(holder, wanted - 1);
}

const cJSON *cg_user_python_frame(const cJSON *holder)
{
    return best_by(holder, CG_BY_USER);
}

const cJSON *cg_inner_frame(const cJSON *holder)
{
    const cJSON *frame = best_by(holder, CG_BY_PACKAGE);

    return frame ? frame : cg_user_native_frame(holder);
}

bool cg_frames_share_line(const cJSON *one, const cJSON *other)
{
    return cg_json_text(one, "file") && cg_json_is(other, "file", cg_json_text(one, "file")) &&
           cg_json_number(one, "line", 0) == cg_json_number(other, "line", 0);
}

/* The runtime's own functions, where it is linked into the user's module. */
static bool is_runtime_function(const char *name)
{
    static const char *const marks[] = {"cudart::", "libcudart_static", "__device_stub",
                                        "thrust::", "cub::"};
    static const char *const entries[] = {
        "cudaLaunch", "cudaMem",   "cudaMalloc", "cudaFree",         "cudaGraph", "cudaStream",
        "cudaDevice", "cudaEvent", "cudaHost",   "cudaGetLastError", "cudaPeek",  "__cuda"};
    const char *bare = strncmp(name, "cudaError ", 10) ? name : name + 10;

    for (size_t i = 0; i < CG_COUNT(entries); i++)
        if (strncmp(bare, entries[i], strlen(entries[i])) == 0)
            return true;
    return CG_CONTAINS_ANY(name, marks);
}

static bool is_users_native(const cJSON *frame)
{
    static const char *const modules[] = {
        "/libc.so",   "/libstdc++", "/libpthread", "/libffi",         "/libtorch", "/libc10",
        "/libpython", "/ld-linux",  "/cupy/",      "/cupy_backends/", "/jaxlib/",  "/jax_plugins/"};
    static const char *const files[] = {"/tmpxft_",        ".stub.c",       "/include/crt/",
                                        "/cuda_runtime.h", "/include/c++/", "/cccl/",
                                        "/thrust/",        "/cub/"};
    const char *module = cg_json_text(frame, "module");
    const char *function = cg_json_text(frame, "function");

    if (!module || cg_is_cuda_library(module) || CG_CONTAINS_ANY(module, modules) ||
        CG_CONTAINS_ANY(cg_json_text(frame, "file"), files))
        return false;
    return !function || !is_runtime_function(function);
}

bool cg_frame_is_users(const cJSON *frame)
{
    return cg_json_get(frame, "offset") ? is_users_native(frame)
                                        : cg_author_of(frame) == CG_BY_USER;
}

/* nvcc gives each kernel a host function of the same name, which calls a stub that embeds it. */
static bool is_host_twin(const char *function, const char *stub)
{
    struct cg_text name = {0};

    if (!function || !stub)
        return false;
    cg_signature_short(&name, function, SIZE_MAX);
    if (name.length)
        name.data[strcspn(name.data, "<")] = '\0';

    const char *scope = strrchr(cg_text_string(&name), ':');
    const char *bare = scope ? scope + 1 : cg_text_string(&name);
    const char *inside = *bare ? strstr(stub + strlen("_device_stub"), bare) : NULL;
    bool is_twin = inside && (isdigit((unsigned char)inside[-1]) || inside[-1] == '_');
    cg_text_free(&name);
    return is_twin;
}

const cJSON *cg_user_native_frame(const cJSON *holder)
{
    const char *kernel = cg_json_text(cg_json_get(holder, "kernel"), "name");
    const char *stub = NULL;
    const cJSON *found = NULL;

    CG_JSON_EACH (frame, cg_json_get(holder, "native_stack")) {
        const char *function = cg_json_text(frame, "function");

        /* A static runtime's inner frames have no names to go by; the user's follow its entry. */
        if (function && is_runtime_function(function) && !cg_json_text(found, "function"))
            found = NULL;
        if (function && strstr(function, "__device_stub"))
            stub = strstr(function, "__device_stub") + 1;
        else if (!found && is_users_native(frame) && !is_host_twin(function, stub) &&
                 !(function && kernel && strcmp(function, kernel) == 0))
            found = frame;
    }
    return found;
}

const cJSON *cg_user_frame(const cJSON *holder)
{
    const cJSON *frame = cg_user_python_frame(holder);

    return frame ? frame : cg_user_native_frame(holder);
}

const cJSON *cg_backward_frame(const cJSON *holder)
{
    static const char *const marks[] = {"Backward0::apply", "Backward1::apply", "Backward::apply",
                                        "AccumulateGrad::apply"};
    const cJSON *frame = cg_json_first(cg_json_get(holder, "native_stack"));

    while (frame && !CG_CONTAINS_ANY(cg_json_text(frame, "function"), marks))
        frame = frame->next;
    return frame;
}

const cJSON *cg_capture_of(const cJSON *call)
{
    return cg_forward_of(call) ? NULL : cg_json_get(call, "origin");
}

const cJSON *cg_maker_of(const cJSON *call)
{
    return cg_capture_of(call) ? cg_capture_of(call) : call;
}

const cJSON *cg_forward_of(const cJSON *holder)
{
    const cJSON *origin = cg_json_get(holder, "origin");

    return cg_json_is(origin, "kind", "forward") ? origin : NULL;
}

bool cg_backward_has_own_line(const cJSON *holder)
{
    const cJSON *own = innermost_by(holder, CG_BY_PACKAGE);

    /* A pass may run on the thread that started it, under that thread's frames. */
    return own && !cg_frames_share_line(own, cg_inner_frame(cg_json_get(holder, "backward")));
}

const cJSON *cg_telling_holder(const cJSON *holder)
{
    const cJSON *other = cg_forward_of(holder);

    if (!cg_user_python_frame(other))
        other = cg_json_get(holder, "backward");
    return cg_user_python_frame(other) && !cg_backward_has_own_line(holder) ? other : holder;
}

const cJSON *cg_telling_frame(const cJSON *holder)
{
    return cg_user_frame(cg_telling_holder(holder));
}

bool cg_is_told_by_forward(const cJSON *holder)
{
    return holder && cg_telling_holder(holder) == cg_forward_of(holder);
}

/* Without debug information, a call instruction stands for its line. */
static bool is_same_line(const cJSON *one, const cJSON *other)
{
    if (cg_json_get(one, "file"))
        return cg_frames_share_line(one, other);
    return cg_json_is(other, "offset", cg_json_words(one, "offset")) &&
           cg_json_is(other, "module", cg_json_words(one, "module"));
}

bool cg_is_same_place(const cJSON *one, const cJSON *other)
{
    return is_same_line(cg_telling_frame(one), cg_telling_frame(other)) &&
           is_same_line(cg_inner_frame(cg_telling_holder(one)),
                        cg_inner_frame(cg_telling_holder(other)));
}

static const char *relative_to(const char *path, const char *folder)
{
    size_t length = path && folder ? strlen(folder) : 0;

    return length > 1 && strncmp(path, folder, length) == 0 && path[length] == '/'
               ? path + length + 1
               : path;
}

/* "Class.method", without the functions that it is defined in. */
static const char *function_of(const cJSON *frame)
{
    const char *name = cg_json_text(frame, "qualified");

    for (const char *scope; name && (scope = strstr(name, "<locals>."));)
        name = scope + strlen("<locals>.");
    return name ? name : cg_json_text(frame, "function");
}

static void describe(struct cg_text *text, const cJSON *frame, const char *file)
{
    const char *module = cg_json_text(frame, "module");
    const char *offset = cg_json_text(frame, "offset");
    const char *function = function_of(frame);

    if (file) {
        if (cg_json_get(frame, "cell"))
            cg_text_printf(text, "Cell In[%.0f]", cg_json_number(frame, "cell", 0));
        else
            cg_text_printable(text, file, PATH_LIMIT);
        cg_text_printf(text, ":%.0f", cg_json_number(frame, "line", 0));
    } else {
        cg_text_printable(text, module ? cg_file_name(module) : "generated code", PATH_LIMIT);
        cg_text_printf(text, "+");
        cg_text_printable(text, offset ? offset : "?", NAME_LIMIT);
    }
    if (function) {
        cg_text_printf(text, " in ");
        cg_signature_short(text, function, NAME_LIMIT);
    }
}

void cg_frame_describe(struct cg_text *text, const cJSON *frame, const char *folder)
{
    describe(text, frame, relative_to(cg_json_text(frame, "file"), folder));
}

void cg_frame_describe_briefly(struct cg_text *text, const cJSON *frame, const char *folder)
{
    const char *installed = cg_path_in_packages(cg_json_text(frame, "file"));
    const char *first = installed ? strchr(installed, '/') : NULL;
    const char *last = first ? memrchr(first, '/', (size_t)(strrchr(first, '/') - first)) : NULL;
    struct cg_text path = {0};

    if (last > first && !cg_json_is_true(frame, "own"))
        cg_text_printf(&path, "%.*s/...%s", (int)(first - installed), installed, last);
    if (installed)
        describe(text, frame, path.length ? path.data : installed);
    else
        cg_frame_describe(text, frame, folder);
    cg_text_free(&path);
}
