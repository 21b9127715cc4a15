/* The kernels that fake.h describes. */
#include "internal.h"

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

static CUresult reach_word(CUcontext context, CUdeviceptr address, uint32_t **word)
{
    REQUIRE(address % sizeof(**word) == 0, MISALIGNED_ADDRESS);
    *word = memory_reach(context, address, sizeof(**word));
    return *word ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult store_word(CUcontext context, CUdeviceptr address, uint32_t value)
{
    uint32_t *word;
    TRY(reach_word(context, address, &word));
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
    TRY(reach_word(context, wait->flag, &flag));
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

static const struct behaviour behaviours[] = {
    {"fake_nop", run_nop, 0, {{0, 0}}, 0},
    {"fake_store", run_store, 3, {{0, 8}, {8, 4}, {12, 4}}, 0},
    {"fake_delay", run_delay, 1, {{0, 4}}, 0},
    {"fake_fault", run_fault, 2, {{0, 4}, {4, 4}}, 0},
    {"fake_wait_flag", run_wait_flag, 3, {{0, 8}, {8, 4}, {16, 8}}, 0},
    {"fake_set_flag", run_set_flag, 1, {{0, 8}}, 0},
    {"fake_struct", run_struct, 1, {{0, sizeof(struct fake_struct_params)}}, 0},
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
