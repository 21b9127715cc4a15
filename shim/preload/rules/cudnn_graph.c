#include "preload/rules/cudnn_graph.h"

#include "preload/host/peek.h"
#include "preload/rules/cudnn_backend.h"
#include "preload/rules/cudnn_convolution.h"
#include "preload/rules/cudnn_plan.h"
#include "preload/rules/findings.h"
#include "preload/state/objects.h"
#include "preload/state/tally.h"

/* The widest load or store of a GPU thread. XLA promises twice that, whatever the address. */
#define WIDEST_ACCESS 16

static const struct direction {
    cudnnBackendDescriptorType_t kind;
    cudnnBackendAttributeName_t geometry;
    cudnnBackendAttributeName_t tensors[3];
    const char *names[3];
} directions[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
     {"x", "w", "y"}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
     {"dx", "w", "dy"}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
     {"x", "dw", "dy"}},
};

static bool read_window(const struct cg_object *geometry, struct cg_window *window)
{
    int rank = cg_backend_list(geometry, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, window->before);

    window->rank = rank;
    return rank && cg_backend_is(geometry, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR) &&
           !cg_backend_has_new_attribute(geometry) &&
           cg_backend_number(geometry, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 0) == rank &&
           cg_backend_list(geometry, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, window->after) == rank &&
           cg_backend_list(geometry, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, window->stride) ==
               rank &&
           cg_backend_list(geometry, CUDNN_ATTR_CONVOLUTION_DILATIONS, window->dilation) == rank;
}

static void check_convolution(struct cg_record *call, const struct cg_object *operation,
                              const struct direction *direction)
{
    struct cg_tensor tensors[3];
    struct cg_convolution convolution = {&tensors[0], &tensors[1], &tensors[2], .is_graph = true};

    if (cg_backend_has_new_attribute(operation) ||
        !read_window(cg_backend_child(operation, direction->geometry), &convolution.window))
        return;
    for (size_t i = 0; i < CG_COUNT(tensors); i++) {
        const struct cg_object *tensor = cg_backend_child(operation, direction->tensors[i]);

        if (!cg_backend_tensor(tensor, &tensors[i]) || cg_backend_has_new_attribute(tensor))
            return;
        tensors[i].name = direction->names[i];
    }
    cg_tally(CG_TALLY_CHECKED_CUDNN_GRAPH);
    cg_cudnn_check_convolution(call, &convolution);
}

/*
 * Frameworks probe by finalizing engines and plans. An operation whose shapes contradict each
 * other is refused before any engine is chosen, so nothing can be learnt by trying one.
 */
void cg_cudnn_check_finalize(struct cg_record *call)
{
    const struct cg_object *descriptor = cg_record_object(call, 0);

    for (size_t i = 0; i < CG_COUNT(directions); i++)
        if (cg_backend_is(descriptor, directions[i].kind))
            check_convolution(call, descriptor, &directions[i]);
}

void cg_cudnn_note_attribute(const struct cg_record *call)
{
    int64_t bytes;

    if (cg_record_arg(call, CG_ROLE_DNN_ATTRIBUTE) != CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE ||
        (int64_t)cg_record_arg(call, CG_ROLE_ROWS) < 1 ||
        !cg_peek(&bytes, cg_record_arg(call, CG_ROLE_VALUE), sizeof bytes) || bytes <= 0)
        return;

    struct cg_plan *plan = cg_cudnn_plan(cg_record_object(call, 0));
    if (plan)
        plan->workspace_bytes = (uint64_t)bytes;
}

static void check_alignment(struct cg_record *call, const struct cg_plan_tensor *entry,
                            uint64_t address)
{
    if (!cg_tensor_check_element_alignment(call, &entry->tensor, address) ||
        cg_keeps(CG_RULE_CUDNN_ALIGNMENT_PROMISE, !(address & (entry->alignment - 1))))
        return;
    cg_flag(call,
            entry->is_operand && address % WIDEST_ACCESS ? CG_RULE_CUDNN_MISALIGNED
                                                         : CG_RULE_CUDNN_ALIGNMENT_PROMISE,
            "%s (%#lx) is aligned to %lu bytes, but its descriptor promised %lu. Copy it to a "
            "buffer of its own, or build a plan for this alignment",
            entry->name, address, address & -address, entry->alignment);
}

static void flag_missing(struct cg_record *call, const struct cg_plan_tensor *entry,
                         const struct cg_capture *uids)
{
    struct cg_text given = {0};

    for (uint32_t i = 0; i < uids->count; i++)
        cg_text_printf(&given, "%s%ld", i ? ", " : "", ((const int64_t *)uids->data)[i]);
    cg_flag(call, CG_RULE_CUDNN_TENSOR_UNBOUND,
            "%s is not in the variant pack, whose ids are %s. Bind it, or make it virtual",
            entry->name, cg_text_string(&given));
    cg_text_free(&given);
}

static void check_tensor(struct cg_record *call, const struct cg_plan_tensor *entry,
                         const struct cg_capture *uids, const struct cg_capture *pointers,
                         cg_extent bytes)
{
    uint32_t at = 0;

    while (at < uids->count && ((const int64_t *)uids->data)[at] != entry->uid)
        at++;
    if (CG_UNLIKELY(at == uids->count)) {
        flag_missing(call, entry, uids);
        return;
    }

    uint64_t address = ((const uint64_t *)pointers->data)[at];
    /* Where shapes are loose the tensor may be empty, and frameworks give those no memory. */
    if (cg_breaks(CG_RULE_CUDNN_TENSOR_UNBOUND, !address && entry->is_operand && bytes > 1))
        cg_flag(call, CG_RULE_CUDNN_TENSOR_UNBOUND,
                "%s is bound to NULL. Look for an allocation that failed or was left out",
                entry->name);
    check_alignment(call, entry, address);
    cg_tensor_check_buffer(call, &entry->tensor, address, bytes);
}

/* Any other attribute overrides the graph's shapes, or is too new to be sure that it does not. */
static bool keeps_shapes(const struct cg_object *pack)
{
    for (uint16_t i = 0; i < pack->count; i++) {
        uint64_t key = pack->settings[i].key;

        if (key != CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS &&
            key != CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS &&
            key != CUDNN_ATTR_VARIANT_PACK_WORKSPACE &&
            cg_record_arg(pack->settings[i].record, CG_ROLE_DNN_COUNT))
            return false;
    }
    return true;
}

static void check_workspace(struct cg_record *call, const struct cg_object *pack, uint64_t bytes)
{
    uint64_t address = (uint64_t)cg_backend_number(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 0);

    if (bytes && cg_breaks(CG_RULE_CUDNN_WORKSPACE, !address))
        cg_flag(call, CG_RULE_CUDNN_WORKSPACE,
                "the variant pack has no workspace, but the execution plan needs %lu bytes. Set "
                "CUDNN_ATTR_VARIANT_PACK_WORKSPACE",
                bytes);
    cg_check_buffer(call, &(struct cg_buffer){.name = "workspace",
                                              .address = address,
                                              .high = bytes,
                                              .reason = "this execution plan"});
}

void cg_cudnn_check_execute(struct cg_record *call)
{
    const struct cg_plan *plan =
        cg_cudnn_plan(cg_record_object(call, cg_role_index(call->function, CG_ROLE_DNN_PLAN)));
    const struct cg_object *pack =
        cg_record_object(call, cg_role_index(call->function, CG_ROLE_DNN_PACK));

    if (!plan || !cg_backend_is(pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR))
        return;

    bool has_plan_shapes = keeps_shapes(pack);
    if (has_plan_shapes)
        check_workspace(call, pack, plan->workspace_bytes);

    const struct cg_capture *uids = cg_backend_values(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const struct cg_capture *pointers =
        cg_backend_values(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
    if (!plan->count || !uids || !pointers || uids->count != pointers->count ||
        uids->type->kind != CG_TYPE_SIGNED || uids->type->size != sizeof(int64_t) ||
        pointers->type->kind != CG_TYPE_POINTER)
        return;
    cg_tally(CG_TALLY_CHECKED_CUDNN_GRAPH);
    for (size_t i = 0; i < plan->count; i++)
        check_tensor(call, &plan->tensors[i], uids, pointers,
                     has_plan_shapes ? plan->tensors[i].bytes : 1);
}
