#include "preload/state/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "preload/host/pool.h"
#include "preload/host/process.h"
#include "preload/host/references.h"

/* For a descriptor, or a value of two words. AddressSanitizer must see where each one ends. */
#ifdef CG_ADDRESS_SANITIZED
#define USUAL_CAPTURE_BYTES 0UL
#else
#define USUAL_CAPTURE_BYTES (sizeof(struct cg_capture) + sizeof(struct cg_object_ref))
#endif
#define USUAL_RECORD_BYTES 240
#define USUAL_OBJECT_BYTES 112

static CG_PROCESS_STATE _Atomic uint64_t last_seq;

struct cg_record *cg_record_new(const struct cg_function *function, const uint64_t *args,
                                struct cg_record *enclosing)
{
    size_t arg_bytes = function->param_count * sizeof *args;
    size_t room = function->captured_count * USUAL_CAPTURE_BYTES;
    struct cg_record *record = cg_pool_take(sizeof *record + arg_bytes + room);

    if (!record)
        return NULL;
    *record = (struct cg_record){
        .references = 1,
        .thread = cg_thread_id(),
        .function = function,
        .enclosing = cg_record_retain(enclosing),
        .seq = ++last_seq,
        .status = CG_NOT_RETURNED,
        .device = CG_NO_DEVICE,
        .used = (uint16_t)(sizeof *record + arg_bytes),
    };
    memcpy(record->args, args, arg_bytes);
    return record;
}

uint64_t cg_record_last_seq(void)
{
    return last_seq;
}

struct cg_record *cg_record_retain(struct cg_record *record)
{
    if (record)
        atomic_fetch_add_explicit(&record->references, 1, memory_order_relaxed);
    return record;
}

struct cg_capture *cg_capture_new(struct cg_record *record, size_t data_bytes)
{
    size_t size = sizeof(struct cg_capture) + CG_ROUND_UP(data_bytes, 8);
    struct cg_capture *capture = (struct cg_capture *)((char *)record + record->used);

    if (size > cg_pool_size(record) - record->used)
        return cg_pool_take(size);
    record->used += size;
    return capture;
}

void cg_capture_free(const struct cg_record *record, struct cg_capture *capture)
{
    if ((uintptr_t)capture - (uintptr_t)record >= cg_pool_size(record))
        cg_pool_give(capture);
}

static void free_captures(struct cg_record *record)
{
    struct cg_capture *capture = atomic_load_explicit(&record->captures, memory_order_relaxed);

    while (capture) {
        struct cg_capture *next = capture->next;

        for (uint32_t i = 0; capture->type->kind == CG_TYPE_OBJECT && i < capture->count; i++)
            cg_object_release(((struct cg_object_ref *)capture->data)[i].object);
        cg_capture_free(record, capture);
        capture = next;
    }
}

static void prefetch_objects(const struct cg_record *record, bool with_settings)
{
    for (const struct cg_capture *capture = record->captures; capture; capture = capture->next) {
        const struct cg_object *object = capture->type->kind == CG_TYPE_OBJECT && capture->count
                                             ? ((const struct cg_object_ref *)capture->data)->object
                                             : NULL;

        if (!with_settings)
            cg_prefetch(object, USUAL_OBJECT_BYTES);
        /* A shared version outlives the record. */
        for (uint16_t i = 0; with_settings && object && !object->fingerprint && i < object->count;
             i++)
            cg_prefetch(object->settings[i].record, USUAL_RECORD_BYTES);
    }
}

void cg_record_prefetch(const struct cg_record *record, int depth)
{
    const struct cg_record *enclosing = depth > 0 ? record->enclosing : NULL;

    if (depth == 0) {
        cg_prefetch(record, USUAL_RECORD_BYTES);
    } else if (depth == 1) {
        cg_prefetch(enclosing, 2 * (size_t)USUAL_RECORD_BYTES);
        cg_prefetch(record->launch, 1);
    } else if (enclosing) {
        prefetch_objects(enclosing, depth == 3);
    }
}

void cg_record_release(struct cg_record *record)
{
    while (record && cg_drop_reference(&record->references)) {
        struct cg_record *enclosing = record->enclosing;

        free_captures(record);
        cg_launch_free(record->launch);
        cg_pool_give(record);
        record = enclosing;
    }
}

void cg_object_release(struct cg_object *object)
{
    if (!object || !cg_drop_reference(&object->references))
        return;
    for (uint16_t i = 0; i < object->count; i++)
        cg_record_release(object->settings[i].record);
    free(object->digest);
    cg_pool_give(object);
}

static void note_backward(struct cg_record *record, const struct cg_backward *step)
{
    for (; record && !record->is_backward; record = record->enclosing) {
        record->backward = *step;
        atomic_store_explicit(&record->is_backward, true, memory_order_release);
    }
}

static cg_stack_id forward_stack(const struct cg_record *record)
{
    return record->is_backward ? record->backward.forward : 0;
}

void cg_record_take_stacks(struct cg_record *record)
{
    struct cg_stacks stacks = record->stacks;

    if (stacks.native)
        return;
    if (cg_backward_now())
        note_backward(record, cg_backward_now());
    stacks = cg_stack_capture(record->launch ? (uintptr_t)record->launch->kernel
                                             : (uintptr_t)record->function);
    atomic_store_explicit(&record->stacks, stacks, memory_order_relaxed);

    cg_labels_id labels = cg_labels_capture();
    atomic_store_explicit(&record->labels, labels, memory_order_relaxed);

    /* The Python stack is the enclosing calls' too; their native ones would need another walk. */
    for (struct cg_record *outer = record->enclosing; outer; outer = outer->enclosing) {
        struct cg_stacks outer_stacks = outer->stacks;

        outer_stacks.python = stacks.python;
        atomic_store_explicit(&outer->stacks, outer_stacks, memory_order_relaxed);
        atomic_store_explicit(&outer->labels, labels, memory_order_relaxed);
    }
}

/* By name, since a kernel's entry is made anew whenever a module is unloaded. */
static const char *kernel_name(const struct cg_record *record)
{
    const struct cg_launch *launch = record->launch;

    return launch && launch->kernel->name ? launch->kernel->name : "";
}

bool cg_record_same_site(const struct cg_record *a, const struct cg_record *b)
{
    struct cg_stacks of_a = a->stacks;
    struct cg_stacks of_b = b->stacks;

    /* Under one Python line the native path varies, as the interpreter specialises its code. */
    return a->function == b->function && (of_a.python || of_a.native == of_b.native) &&
           strcmp(kernel_name(a), kernel_name(b)) == 0 &&
           cg_stack_same_python(of_a.python, of_b.python) &&
           cg_stack_same_python(forward_stack(a), forward_stack(b));
}

bool cg_record_is_in_library(const struct cg_record *record)
{
    while (record && record->function->api <= CG_API_RUNTIME)
        record = record->enclosing;
    return record != NULL;
}

static bool lists_pointer(const struct cg_capture *capture, uint64_t base, uint64_t size)
{
    for (uint32_t i = 0; capture && capture->type->kind == CG_TYPE_POINTER && i < capture->count;
         i++)
        if (((const uint64_t *)capture->data)[i] - base < size)
            return true;
    return false;
}

bool cg_record_was_given(const struct cg_record *record, uint64_t base, uint64_t size)
{
    for (int i = 0; record && i < record->function->param_count; i++) {
        const struct cg_object *object = cg_record_object(record, i);

        if ((cg_types[record->function->params[i].type].kind == CG_TYPE_POINTER &&
             record->args[i] - base < size) ||
            lists_pointer(cg_record_capture(record, i), base, size))
            return true;
        for (uint16_t setting = 0; object && setting < object->count; setting++)
            if (cg_record_was_given(object->settings[setting].record, base, size))
                return true;
    }
    return record && cg_record_was_given(record->enclosing, base, size);
}

bool cg_record_is_from_nccl(struct cg_record *record)
{
    cg_record_take_stacks(record);

    struct cg_stacks stacks = record->stacks;
    return cg_stack_passes_through(stacks.native, "libnccl");
}

const struct cg_capture *cg_record_capture(const struct cg_record *record, int index)
{
    const struct cg_capture *capture = record->captures;

    while (capture && capture->arg != index)
        capture = capture->next;
    return capture;
}

const void *cg_record_data(const struct cg_record *record, enum cg_role role)
{
    const struct cg_capture *capture =
        cg_record_capture(record, cg_role_index(record->function, role));

    return capture && capture->count ? capture->data : NULL;
}

uint64_t cg_record_word(const struct cg_record *record, enum cg_role role)
{
    const uint64_t *word = cg_record_data(record, role);

    return word ? *word : 0;
}

const struct cg_object *cg_record_object(const struct cg_record *record, int index)
{
    const struct cg_capture *capture = cg_record_capture(record, index);

    if (!capture || !capture->count || capture->type->kind != CG_TYPE_OBJECT)
        return NULL;
    return ((const struct cg_object_ref *)capture->data)->object;
}
