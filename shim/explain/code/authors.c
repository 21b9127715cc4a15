#include "explain/code/authors.h"

#include <string.h>

#include "base/loaded.h"
#include "base/text.h"

#define INDUCTOR_HASH_LENGTH 51

/* These are known by their inner folders, so that a checkout of the framework counts too. */
static const char *const launchers[] = {"/triton/runtime/",  "/triton/backends/",
                                        "/triton/compiler/", "/triton/testing.py",
                                        "/torch/_inductor/", "/torch/cuda/graphs.py"};
static const char *const framework_paths[] = {
    "/torch/nn/",      "/torch/_",        "/torch/autograd/",     "/torch/optim/",
    "/torch/cuda/",    "/torch/amp/",     "/torch/functional.py", "/jax/_src/",
    "/cupy/_",         "/lib/python3",    "/lib64/python3",       "<frozen ",
    "<eval_with_key>", "/torchinductor_", "/torch_compile_cache/"};

static const char *const framework_packages[] = {
    "torch/",         "functorch/", "triton/",     "jax/",     "jaxlib/",    "cupy/",     "cupyx/",
    "cupy_backends/", "numba/",     "numba_cuda/", "cuda/",    "pycuda/",    "_pytest/",  "pytest/",
    "pluggy/",        "xdist/",     "execnet/",    "IPython/", "ipykernel/", "cudaguard/"};

/* Models that a hub has downloaded. */
static const char *const downloads[] = {"/transformers_modules/", "/torch/hub/"};

/* What pip writes for a command such as `vllm`. */
static bool is_entry_script(const char *file)
{
    const char *name = cg_file_name(file);

    return name - file >= 5 && strncmp(name - 5, "/bin/", 5) == 0 && !strstr(name, ".py");
}

/* Only a script that was given to `python -c` is the user's, and not that of a spawned worker. */
static enum cg_author author_of_string(const cJSON *frame)
{
    if (cg_json_is(frame, "function", "launcher"))
        return CG_BY_LAUNCHER;
    if (frame->next || !cg_json_is(frame, "function", "<module>"))
        return CG_BY_PACKAGE;
    return cg_json_is(frame->prev, "function", "spawn_main") ? CG_BY_FRAMEWORK : CG_BY_USER;
}

static enum cg_author author_of_installed(const char *path)
{
    for (size_t i = 0; i < CG_COUNT(framework_packages); i++)
        if (strncmp(path, framework_packages[i], strlen(framework_packages[i])) == 0)
            return CG_BY_FRAMEWORK;
    return CG_BY_PACKAGE;
}

/* Inductor names its files "c" and a hash, in a folder of the hash's first two letters. */
bool cg_is_inductors_file(const char *path)
{
    const char *name = cg_file_name(path);

    return strlen(name) == strlen("c.py") + INDUCTOR_HASH_LENGTH && name[0] == 'c' &&
           name - path >= 3 && strncmp(name - 3, name + 1, 2) == 0;
}

/* The frame of a function that torch.compile has replaced stays at its `def`. */
static bool calls_compiled_graph(const cJSON *frame)
{
    /* The first of a list has the last for its `prev`. */
    const cJSON *callee = frame->prev && frame->prev->next ? frame->prev : NULL;

    return callee && strstr(cg_json_words(callee, "file"), "/torch/_dynamo/eval_frame.py") &&
           strstr(cg_json_words(callee->prev, "file"), "/torch/_functorch/");
}

enum cg_author cg_author_of(const cJSON *frame)
{
    const char *file = cg_json_text(frame, "file");
    const char *installed = cg_path_in_packages(file);

    if (!file || CG_CONTAINS_ANY(file, launchers) || cg_is_inductors_file(file))
        return CG_BY_LAUNCHER;
    if (calls_compiled_graph(frame))
        return CG_BY_FRAMEWORK;
    if (cg_json_is_true(frame, "own"))
        return CG_BY_USER;
    if (installed)
        return author_of_installed(installed);
    if (strcmp(file, "<string>") == 0)
        return author_of_string(frame);
    if (CG_CONTAINS_ANY(file, framework_paths) || is_entry_script(file))
        return CG_BY_FRAMEWORK;
    return CG_CONTAINS_ANY(file, downloads) ? CG_BY_PACKAGE : CG_BY_USER;
}
