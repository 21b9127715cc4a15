#include "preload/frameworks/cupy/cupy.h"

#include <dlfcn.h>

#include "base/embed.h"
#include "preload/fence/fence.h"
#include "preload/frameworks/tensors.h"
#include "preload/host/loader.h"
#include "preload/state/limits.h"

#define PY_FILE_INPUT 257

CG_EMBED(cg_cupy_source, "shim/preload/frameworks/cupy/allocator.py");

static const struct cg_framework cupy = {
    .allocator = {.name = "CuPy's allocator"},
    .alignment = CG_MALLOC_ALIGNMENT,
    .change =
        "CuPy's arrays came from cudaguard instead of its pool, whose statistics leave them out.",
};

static uint64_t take(uint64_t size, int device, uint64_t stream)
{
    return cg_tensor_fence(&cupy, size, device, stream);
}

static void give(uint64_t address)
{
    cg_tensor_unfence(&cupy, address);
}

static void give_up(void)
{
    cg_limit_announce("CuPy's allocator could not be replaced, so its pool is fenced rather than "
                      "its arrays.");
}

static void *python(const char *name)
{
    return cg_loader_find(RTLD_DEFAULT, name, NULL);
}

/* Python calls this with the GIL held, between two instructions of the program. */
static int run_source(void *unused)
{
    void *(*compile)(const char *source, const char *file, int start) = python("Py_CompileString");
    void *(*build)(const char *format, ...) = python("Py_BuildValue");
    void *(*builtins)(void) = python("PyEval_GetBuiltins");
    void *(*evaluate)(void *code, void *globals, void *locals) = python("PyEval_EvalCode");
    void (*release)(void *object) = python("Py_DecRef");
    void (*clear_error)(void) = python("PyErr_Clear");

    (void)unused;
    if (!compile || !build || !builtins || !evaluate || !release || !clear_error)
        return 0;

    void *code = compile(cg_cupy_source, "<frozen cudaguard>", PY_FILE_INPUT);
    void *globals = code
                        ? build("{sOsss(KKK)}", "__builtins__", builtins(), "__name__", "cudaguard",
                                "ADDRESSES", (uint64_t)take, (uint64_t)give, (uint64_t)give_up)
                        : NULL;
    void *result = globals ? evaluate(code, globals, globals) : NULL;
    if (!result) {
        clear_error();
        give_up();
    }
    release(result);
    release(globals);
    release(code);
    return 0;
}

void cg_cupy_adopt(void)
{
    int (*add_pending_call)(int (*function)(void *), void *) = python("Py_AddPendingCall");

    if (add_pending_call)
        add_pending_call(run_source, NULL);
}
