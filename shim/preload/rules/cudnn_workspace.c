#include "preload/rules/cudnn_workspace.h"

#include "base/util.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/rules/buffers.h"
#include "preload/rules/findings.h"
#include "preload/state/devices.h"
#include "preload/state/objects.h"

#define REMEMBERED_SIZES 256

struct told {
    uint64_t problem;
    uint64_t bytes;
};

/* The lock guards all that is not atomic. */
static CG_PROCESS_STATE struct {
    struct cg_lock_CUDNN_WORKSPACES lock;
    struct told told[REMEMBERED_SIZES];
    atomic_bool has_searched;
} sizes;

static uint64_t hash_setter(const struct cg_record *setter)
{
    uint64_t hash = (uintptr_t)setter->function;

    for (int i = 1; i < setter->function->param_count; i++) {
        const struct cg_capture *list = cg_record_capture(setter, i);

        if (!list || list->type->size != sizeof(int))
            hash = cg_mix(hash, setter->args[i]);
        else
            for (uint32_t j = 0; j < list->count; j++)
                hash = cg_mix(hash, ((const uint32_t *)list->data)[j]);
    }
    return hash;
}

/*
 * The same for a query and the call that it was made for, even with other descriptors of the same
 * contents. Hence a sum: their arguments come in different orders. 0 if anything is unknown.
 */
static uint64_t hash_problem(const struct cg_record *call)
{
    uint64_t sum = (uint64_t)cg_device_current();

    for (int i = 0; i < call->function->param_count; i++) {
        const struct cg_param *param = &call->function->params[i];

        /* Each direction has its own type of algorithm. */
        if (param->role == CG_ROLE_DNN_ALGORITHM)
            sum += cg_mix(cg_mix(0, param->type), call->args[i]);
        if (!param->role || cg_types[param->type].kind != CG_TYPE_OBJECT)
            continue;

        const struct cg_object *object = cg_record_object(call, i);
        if (!object || object->is_partial)
            return 0;
        for (uint16_t j = 0; j < object->count; j++)
            if (object->settings[j].key != CG_KEY_CREATION)
                sum += cg_mix(hash_setter(object->settings[j].record), param->role);
    }
    return sum;
}

void cg_cudnn_note_workspace(const struct cg_record *call)
{
    struct told answer = {hash_problem(call), cg_record_word(call, CG_ROLE_RESULT)};

    CG_HOLD(&sizes.lock);
    sizes.told[answer.problem % REMEMBERED_SIZES] = answer;
}

void cg_cudnn_note_search(void)
{
    sizes.has_searched = true;
}

static uint64_t bytes_told(const struct cg_record *call)
{
    if (sizes.has_searched)
        return 0;

    uint64_t problem = hash_problem(call);
    CG_HOLD(&sizes.lock);
    struct told answer = sizes.told[problem % REMEMBERED_SIZES];
    return problem && answer.problem == problem ? answer.bytes : 0;
}

void cg_cudnn_check_workspace(struct cg_record *call)
{
    int index = cg_role_index(call->function, CG_ROLE_DNN_SCRATCH);
    const struct cg_param *params = call->function->params;
    uint64_t needed = index < 0 ? 0 : bytes_told(call);

    if (!needed ||
        cg_keeps(CG_RULE_CUDNN_WORKSPACE, call->args[index] && call->args[index + 1] >= needed) ||
        !call->status)
        return;
    if (call->args[index + 1] < needed)
        cg_flag(call, CG_RULE_CUDNN_WORKSPACE,
                "%s is %lu, but cuDNN asked for %lu bytes for this convolution and algorithm. "
                "Allocate that much, or choose another algorithm",
                params[index + 1].name, call->args[index + 1], needed);
    else
        cg_flag(call, CG_RULE_CUDNN_WORKSPACE,
                "%s is NULL, but cuDNN asked for %lu bytes for this convolution and algorithm. "
                "Look for an allocation that failed",
                params[index].name, needed);
}

static void explain(struct cg_text *text, const void *size_name)
{
    cg_text_printf(text, "the size given as %s", (const char *)size_name);
}

void cg_cudnn_check_scratch(struct cg_record *call, int index)
{
    const struct cg_param *params = call->function->params;

    cg_check_buffer(call, &(struct cg_buffer){.name = params[index].name,
                                              .address = call->args[index],
                                              .high = call->args[index + 1],
                                              .explain = explain,
                                              .context = params[index + 1].name});
}
