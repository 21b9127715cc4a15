#include "preload/stack/python_runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "preload/host/loader.h"
#include "preload/stack/generated/python_layouts.h"
#include "preload/stack/module.h"
#include "preload/stack/stack.h"

#define FIRST_MINOR_WITH_DEBUG_OFFSETS 13
#define LARGEST_PLAUSIBLE_OFFSET 4096

/* The start of _Py_DebugOffsets, which heads _PyRuntime and is the same in all versions. */
struct debug_offsets_header {
    char cookie[8];
    uint64_t version;
    uint64_t free_threaded;
};

static _Atomic(struct cg_python *) interpreter;
static atomic_uint modules_searched;

/* NULL also for alphas and betas, whose layouts were still changing. */
static const struct cg_python_layout *find_layout(const char *version, bool free_threaded)
{
    if (strncmp(version, "3.", 2) != 0 || strpbrk(version, "ab"))
        return NULL;

    long minor = strtol(version + 2, NULL, 10);
    for (size_t i = 0; i < CG_COUNT(python_layouts); i++)
        if (python_layouts[i].minor == minor && python_layouts[i].free_threaded == free_threaded)
            return &python_layouts[i];
    return NULL;
}

static bool read_debug_offsets(struct cg_python_layout *layout, const char *table)
{
    uint16_t string_length = layout->fields[CG_PY_STRING_LENGTH];

    for (size_t field = 0; field < CG_PY_FIELD_COUNT; field++) {
        if (!layout->published_at[field])
            continue;

        uint64_t offset = *(const uint64_t *)(table + layout->published_at[field]);
        if (offset > LARGEST_PLAUSIBLE_OFFSET)
            return false;
        layout->fields[field] = (uint16_t)offset;
    }
    /* This entry is fixed by the ABI and lies near the end, so it shows if the table has moved. */
    return layout->fields[CG_PY_STRING_LENGTH] == string_length;
}

static bool bind_interpreter(struct cg_python *python, void *scope)
{
    const struct debug_offsets_header *table = cg_loader_find(scope, "_PyRuntime", NULL);

    if (table && memcmp(table->cookie, "xdebugpy", sizeof table->cookie) != 0)
        table = NULL;

    const struct cg_python_layout *layout =
        find_layout(python->version, table && table->free_threaded);
    if (!layout)
        return false;
    python->layout = *layout;

    bool publishes = layout->minor >= FIRST_MINOR_WITH_DEBUG_OFFSETS;
    if (publishes && !(table && read_debug_offsets(&python->layout, (const char *)table)))
        return false;

    const char *code_type = cg_loader_find(scope, "PyCode_Type", NULL);
    python->code_type = code_type;
    python->this_thread = cg_loader_find(scope, "PyGILState_GetThisThreadState", NULL);
    python->is_initialized = cg_loader_find(scope, "Py_IsInitialized", NULL);
    python->is_finalizing =
        cg_loader_find(scope, publishes ? "Py_IsFinalizing" : "_Py_IsFinalizing", NULL);
    if (!code_type || !python->this_thread || !python->is_initialized || !python->is_finalizing)
        return false;

    /* A build that traces references has a longer header on every object. */
    return *(void *const *)(code_type + python->layout.fields[CG_PY_OBJECT_TYPE]) ==
           cg_loader_find(scope, "PyType_Type", NULL);
}

static void search(void *scope)
{
    const char *(*get_version)(void) = cg_loader_find(scope, "Py_GetVersion", NULL);
    struct cg_python *python, *none = NULL;

    if (!get_version || !(python = calloc(1, sizeof *python)))
        return;

    /* Older versions rewrite this text on each call, so another thread's call can blank it. */
    const char *banner = get_version();
    snprintf(python->version, sizeof python->version, "%.*s", (int)strcspn(banner, " "), banner);
    if (!bind_interpreter(python, scope))
        snprintf(python->problem, sizeof python->problem,
                 "Python stacks are off: this is Python %s, and cudaguard reads only standard "
                 "builds of CPython 3.%d to 3.%d.",
                 python->version, python_layouts[0].minor,
                 python_layouts[CG_COUNT(python_layouts) - 1].minor);
    if (!python->version[0] || !atomic_compare_exchange_strong(&interpreter, &none, python)) {
        free(python);
        return;
    }

    /* The functions found must stay mapped. */
    cg_loader_pin((const void *)get_version);
}

void cg_python_search_globally(void)
{
    if (!interpreter)
        search(RTLD_DEFAULT);
}

void cg_python_search_new_modules(void)
{
    unsigned searched = modules_searched;
    const struct cg_module *module;

    /* Global first: a program that loads libpython late may have it beyond the frames we keep. */
    for (; !interpreter && (module = cg_module_numbered(searched + 1)); searched++) {
        cg_python_search_globally();

        void *handle = interpreter ? NULL : cg_loader_open_loaded(module->loader_name);
        if (handle) {
            search(handle);
            dlclose(handle);
        }
        modules_searched = searched + 1;
    }
}

const struct cg_python *cg_python_readable(void)
{
    const struct cg_python *python = interpreter;

    return python && !python->problem[0] ? python : NULL;
}

const char *cg_stack_python_version(void)
{
    cg_python_search_globally();

    const struct cg_python *python = interpreter;
    return python ? python->version : NULL;
}

const char *cg_stack_python_problem(void)
{
    cg_python_search_globally();

    const struct cg_python *python = interpreter;
    if (!python)
        return NULL;
    if (python->problem[0])
        return python->problem;
    return python->is_finalizing() ? "Python stacks are off: the interpreter is shutting down."
                                   : NULL;
}
