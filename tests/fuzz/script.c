#include "fuzz/script.h"

#include <string.h>

#include "base/map.h"
#include "fuzz/fuzz.h"
#include "preload/call/call.h"
#include "preload/real/driver.h"
#include "preload/real/target.h"
#include "preload/report/call_json.h"

#define MOST_ARGS 40
/* More than the shim ever copies of one argument, or reads of one that the library accepted. */
#define HOST_BYTES 8192
#define HANDLE_BASE 0x7000000

static CUdeviceptr device_memory;
static struct cg_record *last_checked;
/* Keyed by hash_of. */
static struct cg_map enumerators;

/* Rewriting a trace, or naming frames, would take nearly all of the time. */
void __wrap_cg_report_findings(void)
{
}

struct cg_stacks __wrap_cg_stack_capture(void)
{
    return (struct cg_stacks){0};
}

static uint64_t hash_of(const char *name)
{
    uint64_t hash = 1;

    while (*name)
        hash = hash * 1000003 + (unsigned char)*name++;
    return hash;
}

static uint64_t value_of(const char *word)
{
    const struct cg_member *enumerator = cg_map_get(&enumerators, hash_of(word));

    if (*word == '@')
        return HANDLE_BASE + strtoull(word + 1, NULL, 10) % SCRIPT_HANDLES * 256;
    if (*word == '$')
        return device_memory + strtoull(word + 1, NULL, 10);
    return enumerator ? (uint64_t)enumerator->value : strtoull(word, NULL, 0);
}

/* As the wrapper would widen it. */
static uint64_t narrowed(uint64_t value, const struct cg_type *type)
{
    bool is_signed = type->kind == CG_TYPE_SIGNED || type->kind == CG_TYPE_ENUM;

    if (type->size != 4)
        return value;
    return is_signed ? (uint64_t)(int32_t)value : (uint32_t)value;
}

static void fill(unsigned char *memory, char *list, size_t width)
{
    memset(memory, 0, HOST_BYTES);
    for (size_t at = 0; list && at + width <= HOST_BYTES; at += width) {
        uint64_t value = value_of(strsep(&list, ","));

        memcpy(memory + at, &value, width);
    }
}

static bool is_in_host_memory(const struct cg_param *param, const char *word)
{
    if (cg_types[param->type].kind == CG_TYPE_STRUCT || param->capture != CG_CAPTURE_NONE)
        return true;
    /* Such as alpha, and what a getter has put out. */
    return cg_types[param->type].kind == CG_TYPE_POINTER && *word != '$' && value_of(word);
}

static void pack(const struct cg_function *function, char *line, uint64_t *args)
{
    static _Alignas(16) unsigned char host[MOST_ARGS][HOST_BYTES];
    char zero[] = "0";
    char *words[MOST_ARGS];
    int count = function->param_count;

    for (int i = 0; i < count; i++) {
        words[i] = line ? strsep(&line, " ") : zero;
        args[i] = narrowed(value_of(words[i]), &cg_types[function->params[i].type]);
    }
    for (int i = 0; i < count; i++) {
        if (!is_in_host_memory(&function->params[i], words[i]))
            continue;

        size_t width = cg_param_element(function, i, args)->size;
        fill(host[i], words[i], width && width < 8 ? width : 8);
        args[i] = (uintptr_t)host[i];
    }
}

static void perform(unsigned entry, const uint64_t *args, int status)
{
    struct cg_call call;

    /* It is never called. */
    cg_targets[entry] = (void *)abort;
    cg_enter(&call, entry, args);
    if (call.function && call.function->check) {
        cg_record_release(last_checked);
        last_checked = cg_record_retain(call.record);
    }
    cg_leave(&call, status);
}

static void run_line(char *line)
{
    bool fails = *line && line[strlen(line) - 1] == '!';
    const char *name = strsep(&line, " ");
    unsigned entry = cg_entry_search(name);
    uint64_t args[MOST_ARGS];

    if (!cg_entry_is(entry, name) || cg_entry_function(entry)->api <= CG_API_RUNTIME)
        return;
    pack(cg_entry_function(entry), line, args);
    perform(entry, args, fails);
}

void script_run(char *text)
{
    unsigned destroy = cg_entry_search("cudnnBackendDestroyDescriptor");

    while (text)
        run_line(strsep(&text, "\n"));
    /* As for a finding. Doing it for each call would take most of the time. */
    if (last_checked)
        cg_json_delete(cg_call_json_full(last_checked, NULL));
    /* A destruction that fails leaves the handle unknown, as it was at first. */
    for (uint64_t i = 0; i < SCRIPT_HANDLES; i++)
        perform(destroy, &(uint64_t){HANDLE_BASE + i * 256}, 1);
}

static void perform_on_driver(const char *name, const uint64_t *args)
{
    struct cg_call call;

    REQUIRE(cg_enter(&call, cg_entry_search(name), args));
    cg_leave(&call, 0);
}

void script_start(void)
{
    CUcontext context;

    for (size_t i = 0; i < cg_type_count; i++)
        for (int j = 0; cg_types[i].kind == CG_TYPE_ENUM && j < cg_types[i].member_count; j++)
            cg_map_put(&enumerators, hash_of(cg_types[i].members[j].name),
                       (void *)&cg_types[i].members[j]);
    REQUIRE(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context));
    REQUIRE(!cuMemAlloc_v2(&device_memory, SCRIPT_DEVICE_BYTES));
    /* These went straight to the fake, and the shim has yet to hear of them. */
    perform_on_driver("cuInit", (uint64_t[]){0});
    perform_on_driver("cuMemAlloc_v2",
                      (uint64_t[]){(uintptr_t)&device_memory, SCRIPT_DEVICE_BYTES});
}
