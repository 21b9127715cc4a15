#include "preload/frameworks/notes.h"

#include <dlfcn.h>

#include "base/options.h"
#include "preload/frameworks/interpreter.h"
#include "preload/host/loader.h"
#include "preload/stack/python_context.h"

#define PY_TRACE_EXCEPTION 1
#define SEARCHED_THREAD_WORDS 16

typedef int (*trace_fn)(void *hook, void *frame, int event, void *argument);

/* The GIL guards it. */
static struct {
    void *(*interpreter)(void);
    void *(*first_thread)(void *interpreter);
    void *(*next_thread)(void *thread);
    void *(*own_thread)(void);
    int (*set_trace)(void *thread, trace_fn function, void *hook);
    void *(*call)(void *function, const char *format, ...);
    void (*release)(void *object);
    void (*clear_error)(void);
} py;

bool cg_notes_are_wanted(void)
{
    /* Importing the package is what has its variable followed. */
    return cg_options.notes == CG_NOTES_ON ||
           (cg_options.notes == CG_NOTES_AUTO && cg_python_context_is_followed());
}

void cg_notes_announce(int code, const char *verdict)
{
    struct cg_text message = {0};

    cg_text_printf(&message, "%d %s", code, verdict);
    if (message.data)
        cg_interpreter_tell("notes", message.data);
    cg_text_free(&message);
}

static int on_event(void *hook, void *frame, int event, void *argument)
{
    if (event != PY_TRACE_EXCEPTION)
        return 0;

    void *result = py.call(hook, "OsO", frame, "exception", argument);
    py.release(result);
    /* As a KeyboardInterrupt, which must not be lost. */
    return result ? 0 : -1;
}

static bool bind_api(void)
{
#define BIND(field, name) (py.field = cg_loader_find(RTLD_DEFAULT, name, NULL))
    return BIND(interpreter, "PyInterpreterState_Get") &&
           BIND(first_thread, "PyInterpreterState_ThreadHead") &&
           BIND(next_thread, "PyThreadState_Next") && BIND(own_thread, "PyThreadState_Get") &&
           BIND(set_trace, "_PyEval_SetTrace") && BIND(call, "PyObject_CallFunction") &&
           BIND(release, "Py_DecRef") && BIND(clear_error, "PyErr_Clear");
}

static void trace(void *thread, void *hook)
{
    py.set_trace(thread, on_event, hook);
    py.clear_error();
}

void cg_notes_trace_threads(void *hook)
{
    if (!bind_api())
        return;

    /* Nothing gives out another thread's trace function. Setting this one's shows where it lies. */
    trace_fn *own = py.own_thread();
    size_t word = 0;
    trace(own, hook);
    while (word < SEARCHED_THREAD_WORDS && own[word] != on_event)
        word++;
    if (word == SEARCHED_THREAD_WORDS)
        return;
    for (trace_fn *thread = py.first_thread(py.interpreter()); thread;
         thread = py.next_thread(thread))
        if (!thread[word] || thread[word] == on_event)
            trace(thread, hook);
}
