#include "preload/rules/cudnn_plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/rules/cudnn_backend.h"
#include "preload/state/objects.h"

/* Attention's backward graph, the largest in use, has about twenty. */
#define MOST_TENSORS 256

static const struct {
    cudnnBackendAttributeName_t attribute;
    const char *name;
} operands[] = {
    {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, "x"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, "w"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, "y"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, "dx"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, "w"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, "dy"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, "x"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, "dw"},
    {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, "dy"},
    {CUDNN_ATTR_OPERATION_MATMUL_ADESC, "matmul's A"},
    {CUDNN_ATTR_OPERATION_MATMUL_BDESC, "matmul's B"},
    {CUDNN_ATTR_OPERATION_MATMUL_CDESC, "matmul's C"},
    {CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, "x"},
    {CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, "y"},
    {CUDNN_ATTR_OPERATION_NORM_BWD_XDESC, "x"},
    {CUDNN_ATTR_OPERATION_NORM_BWD_DXDESC, "dx"},
    {CUDNN_ATTR_OPERATION_NORM_BWD_DYDESC, "dy"},
    {CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, "Q"},
    {CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, "K"},
    {CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, "V"},
    {CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC, "O"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_QDESC, "Q"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_KDESC, "K"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_VDESC, "V"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_ODESC, "O"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_DQDESC, "dQ"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_DKDESC, "dK"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_DVDESC, "dV"},
    {CUDNN_ATTR_OPERATION_SDPA_BWD_DODDESC, "dO"},
};

struct builder {
    struct cg_plan *plan;
    bool has_loose_shapes; /* the dimensions are only upper bounds of what is touched */
};

/* Whether values in device memory decide how much of the graph's tensors is touched. */
static bool loosens_shapes(uint64_t attribute)
{
    switch (attribute) {
    case CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC:
    case CUDNN_ATTR_OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC:
    case CUDNN_ATTR_OPERATION_MATMUL_GEMM_N_OVERRIDE_DESC:
    case CUDNN_ATTR_OPERATION_MATMUL_GEMM_K_OVERRIDE_DESC:
    case CUDNN_ATTR_OPERATION_PAGED_CACHE_LOAD_PAGE_TABLE_DESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_BLOCK_MASK_DESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_KDESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_VDESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_SEQ_LEN_KVDESC:
    case CUDNN_ATTR_OPERATION_SDPA_BWD_SEQ_LEN_QDESC:
    case CUDNN_ATTR_OPERATION_SDPA_BWD_SEQ_LEN_KVDESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_CU_SEQ_LEN_QDESC:
    case CUDNN_ATTR_OPERATION_SDPA_FWD_CU_SEQ_LEN_KVDESC:
    case CUDNN_ATTR_OPERATION_SDPA_BWD_CU_SEQ_LEN_QDESC:
    case CUDNN_ATTR_OPERATION_SDPA_BWD_CU_SEQ_LEN_KVDESC:
    case CUDNN_ATTR_OPERATION_REDUCTION_GROUP_OFFSET_DESC:
    case CUDNN_ATTR_OPERATION_MOE_GROUPED_MATMUL_FIRST_TOKEN_OFFSET_DESC:
        return true;
    default:
        return false;
    }
}

/* Plan, configuration, engine or heuristic, graph: each was set to, or read from, another. */
static const struct cg_object *graph_behind(const struct cg_object *object)
{
    static const cudnnBackendAttributeName_t links[] = {
        CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_ATTR_ENGINECFG_ENGINE,
        CUDNN_ATTR_ENGINE_OPERATION_GRAPH, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH};
    const struct cg_record *derivation = cg_object_setting(object, CG_KEY_DEFINITION);

    if (!object || cg_backend_is(object, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR))
        return object;
    if ((object->is_partial && !derivation) ||
        cg_object_setting(object, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION))
        return NULL;
    for (size_t i = 0; i < CG_COUNT(links); i++)
        if (cg_object_setting(object, links[i]))
            return graph_behind(cg_backend_child(object, links[i]));
    return derivation ? graph_behind(cg_record_object(derivation, 0)) : NULL;
}

static const char *operand_name(uint64_t attribute)
{
    for (size_t i = 0; i < CG_COUNT(operands); i++)
        if (operands[i].attribute == attribute)
            return operands[i].name;
    return NULL;
}

static void name_tensor(struct cg_plan_tensor *entry, uint64_t attribute)
{
    const char *name = operand_name(attribute);

    entry->is_operand = name != NULL;
    if (!name)
        name = cg_enum_name("cudnnBackendAttributeName_t", (int64_t)attribute);
    if (strncmp(name, "CUDNN_ATTR_", strlen("CUDNN_ATTR_")) == 0)
        name += strlen("CUDNN_ATTR_");
    snprintf(entry->name, sizeof entry->name, "%s, tensor %ld", name, entry->uid);
}

static void add_tensor(struct builder *builder, const struct cg_object *object, uint64_t attribute)
{
    struct cg_plan *plan = builder->plan;
    int64_t uid = cg_backend_number(object, CUDNN_ATTR_TENSOR_UNIQUE_ID, 0);
    int64_t alignment = cg_backend_number(object, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 1);

    if (cg_backend_number(object, CUDNN_ATTR_TENSOR_IS_VIRTUAL, 0) ||
        cg_backend_number(object, CUDNN_ATTR_TENSOR_IS_BY_VALUE, 0) ||
        cg_object_setting(object, CUDNN_ATTR_TENSOR_CONSTANT_VALUE) ||
        !cg_backend_values(object, CUDNN_ATTR_TENSOR_UNIQUE_ID) ||
        cg_backend_has_new_attribute(object) || plan->count == MOST_TENSORS)
        return;
    for (struct cg_plan_tensor *seen = plan->tensors; seen < plan->tensors + plan->count; seen++) {
        if (seen->uid == uid) {
            if (!seen->is_operand && operand_name(attribute))
                name_tensor(seen, attribute);
            return;
        }
    }

    struct cg_plan_tensor *entry = &plan->tensors[plan->count];
    if (!cg_backend_tensor(object, &entry->tensor))
        return;
    entry->uid = uid;
    entry->alignment = alignment > 0 ? (uint64_t)(alignment & -alignment) : 1;
    /* A reordered tensor's layout is cuDNN's secret. */
    entry->bytes = cg_backend_number(object, CUDNN_ATTR_TENSOR_REORDERING_MODE, 0)
                       ? 1
                       : cg_tensor_bytes(&entry->tensor);
    name_tensor(entry, attribute);
    plan->count++;
}

/* Later kinds, such as a slice, may touch only part of a tensor. */
static bool has_plain_extents(int kind)
{
    return kind != CUDNN_BACKEND_OPERATION_EXPAND_BAND_MATRIX_DESCRIPTOR &&
           kind != CUDNN_BACKEND_OPERATION_CONTRACT_BAND_MATRIX_DESCRIPTOR &&
           kind <= CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR;
}

/* Tensors are found by their kind, whichever attribute of whichever operation holds them. */
static void add_descriptor(struct builder *builder, const struct cg_object *object,
                           uint64_t attribute)
{
    int kind = cg_backend_kind(object);

    if (!object || object->is_partial || kind < 0 || !has_plain_extents(kind)) {
        builder->has_loose_shapes = true;
        return;
    }
    if (loosens_shapes(attribute) || cg_backend_has_new_attribute(object))
        builder->has_loose_shapes = true;
    if (kind == CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        add_tensor(builder, object, attribute);
    for (uint16_t i = 0; i < object->count; i++) {
        const struct cg_record *setter = object->settings[i].record;
        uint64_t key = object->settings[i].key;
        const struct cg_capture *values = cg_backend_values(object, key);

        if (!values || values->type->kind != CG_TYPE_OBJECT ||
            cg_record_arg(setter, CG_ROLE_DNN_KIND) != CUDNN_TYPE_BACKEND_DESCRIPTOR ||
            !cg_type_enumerator(cg_type_named("cudnnBackendAttributeName_t"), (int64_t)key))
            continue;
        /* A graph holds operations, and these tensors. Nothing else leads anywhere new. */
        for (uint32_t j = 0; j < values->count; j++) {
            const struct cg_object *child = ((const struct cg_object_ref *)values->data)[j].object;

            if (key == CUDNN_ATTR_OPERATIONGRAPH_OPS || !child ||
                cg_backend_kind(child) == CUDNN_BACKEND_TENSOR_DESCRIPTOR)
                add_descriptor(builder, child, key);
        }
    }
}

static struct cg_plan *build(const struct cg_object *descriptor)
{
    const struct cg_object *graph = graph_behind(descriptor);
    struct builder builder = {
        malloc(sizeof(struct cg_plan) + MOST_TENSORS * sizeof(struct cg_plan_tensor)),
        cg_backend_number(graph, CUDNN_ATTR_OPERATIONGRAPH_IS_DYNAMIC_SHAPE_ENABLED, 0) ||
            cg_backend_number(graph, CUDNN_ATTR_OPERATIONGRAPH_IS_OVERRIDE_SHAPE_ENABLED, 0)};

    if (!builder.plan)
        return NULL;
    atomic_init(&builder.plan->workspace_bytes, 0);
    builder.plan->count = 0;
    add_descriptor(&builder, graph, 0);

    size_t size = sizeof(struct cg_plan) + builder.plan->count * sizeof(struct cg_plan_tensor);
    struct cg_plan *plan = malloc(size);
    if (plan)
        memcpy(plan, builder.plan, size);
    free(builder.plan);
    for (size_t i = 0; plan && i < plan->count; i++) {
        plan->tensors[i].tensor.name = plan->tensors[i].name;
        if (builder.has_loose_shapes)
            plan->tensors[i].bytes = 1;
    }
    return plan;
}

struct cg_plan *cg_cudnn_plan(const struct cg_object *descriptor)
{
    void *known = descriptor ? descriptor->digest : NULL;

    if (CG_LIKELY(known) || !cg_backend_is(descriptor, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR))
        return known;

    struct cg_plan *plan = build(descriptor);
    if (atomic_compare_exchange_strong(&((struct cg_object *)descriptor)->digest, &known, plan))
        return plan;
    free(plan);
    return known;
}
