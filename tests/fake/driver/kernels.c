/* The kernels that fake.h describes. */
#include <stdio.h>

#include "internal.h"

#define MISALIGNED_STATUS 0xf
#define PAGE_BYTES 4096ULL

enum access { READ, WRITE };

CUdeviceptr running_entry;

struct store_params {
    CUdeviceptr base;
    int index;
    float value;
};

struct fault_params {
    int code;
    unsigned after_us;
};

struct wait_params {
    CUdeviceptr flag;
    unsigned limit_ms;
    CUdeviceptr timed_out;
};

struct gather_params {
    CUdeviceptr out, table, index;
    int64_t count, bound;
};

struct assert_params {
    const char *file, *function, *text;
    unsigned line;
    int32_t threads;
    int32_t code;
};

struct exception_params {
    int code;
    uint32_t warp_status, offset;
    CUdeviceptr address;
};

static CUresult reach(CUcontext context, CUdeviceptr address, size_t bytes, enum access access,
                      void *pointer)
{
    void *found = memory_reach(context, address, bytes);

    if (address % bytes) {
        context->fault =
            (struct hardware_fault){.warp_status = MISALIGNED_STATUS, .address = address};
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    }
    if (!found) {
        context->fault = (struct hardware_fault){
            .has_page = true, .access = access, .page = address & ~(PAGE_BYTES - 1)};
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    memcpy(pointer, &found, sizeof(found));
    return CUDA_SUCCESS;
}

static CUresult store_word(CUcontext context, CUdeviceptr address, uint32_t value)
{
    uint32_t *word;
    TRY(reach(context, address, sizeof(*word), WRITE, &word));
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    return CUDA_SUCCESS;
}

static CUresult store_float(CUcontext context, CUdeviceptr base, long index, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return store_word(context, base + index * sizeof(value), bits);
}

static CUresult run_nop(CUcontext context UNUSED, const void *params UNUSED, uint64_t us UNUSED)
{
    return CUDA_SUCCESS;
}

static CUresult run_store(CUcontext context, const void *params, uint64_t us UNUSED)
{
    const struct store_params *store = params;
    return store_float(context, store->base, store->index, store->value);
}

static CUresult run_delay(CUcontext context UNUSED, const void *params, uint64_t us)
{
    return us < *(const unsigned *)params ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult run_fault(CUcontext context UNUSED, const void *params, uint64_t us)
{
    const struct fault_params *fault = params;
    return us < fault->after_us ? CUDA_ERROR_NOT_READY : (CUresult)fault->code;
}

static CUresult run_wait_flag(CUcontext context, const void *params, uint64_t us)
{
    const struct wait_params *wait = params;
    uint32_t *flag;
    TRY(reach(context, wait->flag, sizeof(*flag), READ, &flag));
    if (__atomic_load_n(flag, __ATOMIC_ACQUIRE))
        return CUDA_SUCCESS;
    REQUIRE(us / 1000 >= wait->limit_ms, NOT_READY);
    return wait->timed_out ? store_word(context, wait->timed_out, 1) : CUDA_SUCCESS;
}

static CUresult run_set_flag(CUcontext context, const void *params, uint64_t us UNUSED)
{
    return store_word(context, *(const CUdeviceptr *)params, 1);
}

static CUresult run_struct(CUcontext context, const void *params, uint64_t us UNUSED)
{
    const struct fake_struct_params *both = params;
    TRY(store_float(context, (uintptr_t)both->p, both->n, 1));
    return store_float(context, (uintptr_t)both->q, both->n, 1);
}

/* In pieces, as the real driver renders the format that the kernel has left in a buffer. */
static void print_assertion(const char *file, unsigned line, const char *function, const char *text,
                            int thread)
{
    fprintf(stderr, "%s:%u: ", file, line);
    fputs(function, stderr);
    fprintf(stderr, ": block: [%d,0,0], thread: [%d,0,0] Assertion ", thread / 32, thread % 32);
    fputc('`', stderr);
    fwrite(text, 1, strlen(text), stderr);
    fputs("` failed.\n", stderr);
}

static CUresult run_assert(CUcontext context UNUSED, const void *params, uint64_t us UNUSED)
{
    const struct assert_params *failed = params;

    for (int thread = 0; thread < failed->threads; thread++)
        print_assertion(failed->file, failed->line, failed->function, failed->text, thread);
    return failed->code;
}

static CUresult run_gather(CUcontext context, const void *params, uint64_t us UNUSED)
{
    const struct gather_params *gather = params;
    CUresult status = CUDA_SUCCESS;

    for (int64_t i = 0; i < gather->count; i++) {
        int64_t *index;
        uint32_t *value;

        TRY(reach(context, gather->index + i * sizeof(*index), sizeof(*index), READ, &index));
        if (gather->bound && (*index < 0 || *index >= gather->bound)) {
            print_assertion("gather.cu", 7, "fake_gather", "index >= 0 && index < bound", (int)i);
            status = CUDA_ERROR_ASSERT;
            continue;
        }
        TRY(reach(context, gather->table + *index * sizeof(*value), sizeof(*value), READ, &value));
        TRY(store_word(context, gather->out + i * sizeof(*value), *value));
    }
    return status;
}

static CUresult run_exception(CUcontext context, const void *params, uint64_t us UNUSED)
{
    const struct exception_params *exception = params;

    if (!context->fault.warp_status)
        context->fault = (struct hardware_fault){.warp_status = exception->warp_status,
                                                 .address = exception->address,
                                                 .pc = running_entry + exception->offset};
    return (CUresult)exception->code;
}

static const struct behaviour behaviours[] = {
    {"fake_nop", run_nop, 0, {{0, 0}}, 0},
    {"fake_store", run_store, 3, {{0, 8}, {8, 4}, {12, 4}}, 0},
    {"fake_delay", run_delay, 1, {{0, 4}}, 0},
    {"fake_fault", run_fault, 2, {{0, 4}, {4, 4}}, 0},
    {"fake_wait_flag", run_wait_flag, 3, {{0, 8}, {8, 4}, {16, 8}}, 0},
    {"fake_set_flag", run_set_flag, 1, {{0, 8}}, 0},
    {"fake_struct", run_struct, 1, {{0, sizeof(struct fake_struct_params)}}, 0},
    {"fake_gather", run_gather, 5, {{0, 8}, {8, 8}, {16, 8}, {24, 8}, {32, 8}}, 0},
    {"fake_assert", run_assert, 6, {{0, 8}, {8, 8}, {16, 8}, {24, 4}, {28, 4}, {32, 4}}, 0},
    {"fake_exception", run_exception, 4, {{0, 4}, {4, 4}, {8, 4}, {16, 8}}, 0},
    {"fake_no_image", NULL, 0, {{0, 0}}, 0},
};

/* `text` follows the keyword, as in "710_8_4". The result is never freed. */
static const struct behaviour *shaped(const char *text)
{
    struct behaviour *behaviour = calloc(1, sizeof(*behaviour));
    size_t end = 0;
    char *rest;

    if (!behaviour)
        return NULL;
    *behaviour = (struct behaviour){.run = run_nop, .fault = (CUresult)strtol(text, &rest, 10)};
    while (*rest == '_' && behaviour->param_count < MAX_PARAMS) {
        size_t bytes = strtoul(rest + 1, &rest, 10);
        size_t alignment = bytes && bytes < 8 ? bytes : 8;
        size_t offset = (end + alignment - 1) / alignment * alignment;

        end = offset + bytes;
        if (end > sizeof(((struct launch *)NULL)->params))
            abort();
        behaviour->params[behaviour->param_count].offset = offset;
        behaviour->params[behaviour->param_count++].bytes = bytes;
    }
    return behaviour;
}

const struct behaviour *behaviour_find(const char *name)
{
    static const char keyword[] = "fake_shaped_";

    if (strstr(name, keyword))
        return shaped(strstr(name, keyword) + strlen(keyword));
    for (; *name; name++) {
        for (size_t i = 0; i < COUNT_OF(behaviours); i++) {
            if (strncmp(name, behaviours[i].keyword, strlen(behaviours[i].keyword)) == 0)
                return &behaviours[i];
        }
    }
    return NULL;
}
