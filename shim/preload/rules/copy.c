#include "preload/rules/copy.h"

#include "api/generated/runtime.h"
#include "preload/rules/buffers.h"
#include "preload/rules/coverage.h"
#include "preload/rules/findings.h"

/* Beyond any allocation, and small enough that sums of such products cannot wrap. */
#define HUGE_EXTENT ((cg_extent)1 << 100)

struct shape {
    uint64_t width; /* in elements */
    uint64_t height;
    uint64_t depth;
    uint64_t element_size;
};

/* One end of a copy. */
struct side {
    const char *name;
    uint64_t address;
    bool is_device; /* as the caller claims */
    uint64_t pitch;
    uint64_t slice_rows;
    uint64_t x; /* in bytes */
    uint64_t y;
    uint64_t z;
};

struct region {
    const struct side *side;
    const struct shape *shape;
};

static cg_extent times(cg_extent a, uint64_t b)
{
    cg_extent product;

    return __builtin_mul_overflow(a, b, &product) ? HUGE_EXTENT : CG_MIN(product, HUGE_EXTENT);
}

static cg_extent offset_of_row(const struct side *side, uint64_t y, uint64_t z)
{
    return times(times(z, side->slice_rows) + y, side->pitch);
}

static void explain(struct cg_text *text, const void *context)
{
    const struct region *region = context;
    const struct shape *shape = region->shape;
    const struct side *side = region->side;

    if (shape->depth > 1)
        cg_text_printf(text, "%lu slices, %lu rows apart, of ", shape->depth, side->slice_rows);
    if (shape->depth > 1 || shape->height > 1)
        cg_text_printf(text, "%lu rows, %lu bytes apart, of ", shape->height, side->pitch);
    if (shape->element_size > 1)
        cg_text_printf(text, "%lu values of %lu bytes", shape->width, shape->element_size);
    else
        cg_text_printf(text, "%lu bytes", shape->width);
    if (side->x || side->y || side->z)
        cg_text_printf(text, " from position (%lu, %lu, %lu)", side->x, side->y, side->z);
}

static void check_side(struct cg_record *call, const struct side *side, const struct shape *shape)
{
    bool was_refused = call->status != CG_NOT_RETURNED;

    if (!shape->width || !shape->height || !shape->depth)
        return;
    /* CUDA often copies rightly whatever direction it is told, so only a refusal is proof. */
    if (was_refused && !(side->is_device && cg_is_host_only(side->address)))
        return;

    struct cg_buffer buffer = {
        .name = side->name,
        .address = side->address,
        .low = offset_of_row(side, side->y, side->z) + side->x,
        .context = &(struct region){side, shape},
        .may_be_host = !was_refused,
    };
    buffer.high = buffer.low + offset_of_row(side, shape->height - 1, shape->depth - 1) +
                  times(shape->width, shape->element_size);
    if (buffer.low || buffer.high != shape->width)
        buffer.explain = explain;
    cg_check_buffer(call, &buffer);
}

static bool is_claimed_device(const struct cg_record *call, int index, cudaMemcpyKind direction)
{
    const struct cg_function *function = call->function;
    uint64_t kind = cg_record_arg(call, CG_ROLE_COPY_KIND);

    if (cg_role_index(function, CG_ROLE_FILL) >= 0)
        return true;
    if (function->api == CG_API_RUNTIME)
        return kind == direction || kind == cudaMemcpyDeviceToDevice;
    /* The driver's arguments say it by their names: dstDevice, srcHost, or just dst. */
    return function->params[index].name[sizeof "dst" - 1] == 'D';
}

static void check_argument(struct cg_record *call, enum cg_role role, const struct shape *shape)
{
    bool is_source = role == CG_ROLE_SOURCE;
    int index = cg_role_index(call->function, role);

    if (index < 0)
        return;

    struct side side = {
        .name = call->function->params[index].name,
        .address = call->args[index],
        .is_device = is_claimed_device(call, index,
                                       is_source ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
        .pitch = cg_record_arg(call, is_source ? CG_ROLE_SOURCE_PITCH : CG_ROLE_DESTINATION_PITCH),
    };
    check_side(call, &side, shape);
}

static void check_arguments(struct cg_record *call)
{
    const struct cg_function *function = call->function;
    int rows = cg_role_index(function, CG_ROLE_ROWS);
    int count = cg_role_index(function, CG_ROLE_FILL_COUNT);
    struct shape shape = {cg_record_arg(call, CG_ROLE_SIZE), rows < 0 ? 1 : call->args[rows], 1, 1};

    if (count >= 0) {
        shape.width = call->args[count];
        shape.element_size =
            cg_types[function->params[cg_role_index(function, CG_ROLE_FILL)].type].size;
    }
    check_argument(call, CG_ROLE_DESTINATION, &shape);
    check_argument(call, CG_ROLE_SOURCE, &shape);
}

static void check_batch(struct cg_record *call)
{
    const struct cg_capture *sizes = cg_record_capture(call, 2);

    for (int end = 0; sizes && end < 2; end++) {
        const struct cg_capture *addresses = cg_record_capture(call, end);

        for (uint32_t i = 0; addresses && i < CG_MIN(addresses->count, sizes->count); i++)
            check_side(call,
                       &(struct side){.name = end ? "one of srcs" : "one of dsts",
                                      .address = ((const uint64_t *)addresses->data)[i]},
                       &(struct shape){((const uint64_t *)sizes->data)[i], 1, 1, 1});
    }
}

/* With an array at the other end the unit is its element, so bytes are the least it can mean. */
static void check_batch_operand(struct cg_record *call, const char *name,
                                const CUmemcpy3DOperand_v1 *operand, const CUextent3D_v1 *extent)
{
    if (operand->type != CU_MEMCPY_OPERAND_TYPE_POINTER)
        return;

    uint64_t pitch = operand->op.ptr.rowLength;
    uint64_t rows = operand->op.ptr.layerHeight;
    check_side(call,
               &(struct side){.name = name,
                              .address = operand->op.ptr.ptr,
                              .pitch = pitch ? pitch : extent->width,
                              .slice_rows = rows ? rows : extent->height},
               &(struct shape){extent->width, extent->height, extent->depth, 1});
}

static void check_3d_batch(struct cg_record *call)
{
    const struct cg_capture *list = cg_record_capture(call, 1);

    for (uint32_t i = 0; list && i < list->count; i++) {
        const CUDA_MEMCPY3D_BATCH_OP *copy = (const CUDA_MEMCPY3D_BATCH_OP *)list->data + i;

        check_batch_operand(call, "a dst of opList", &copy->dst, &copy->extent);
        check_batch_operand(call, "a src of opList", &copy->src, &copy->extent);
    }
}

static const void *struct_argument(const struct cg_record *call, int index)
{
    const struct cg_capture *capture = cg_record_capture(call, index);

    return capture && capture->count ? capture->data : NULL;
}

static void check_typed(struct cg_record *call, struct side side, CUmemorytype type,
                        const void *host, const struct shape *shape)
{
    side.is_device = type == CU_MEMORYTYPE_DEVICE;
    if (type == CU_MEMORYTYPE_HOST)
        side.address = (uintptr_t)host;
    if (side.is_device || type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_UNIFIED)
        check_side(call, &side, shape);
}

/* The driver's structs name their fields alike, but lay them out differently. */
#define CHECK_END(call, copy, end, rows, slice, shape)                                             \
    check_typed(call,                                                                              \
                (struct side){#end, (copy)->end##Device, false, (copy)->end##Pitch, rows,          \
                              (copy)->end##XInBytes, (copy)->end##Y, slice},                       \
                (copy)->end##MemoryType, (copy)->end##Host, shape)

static void check_2d(struct cg_record *call, const CUDA_MEMCPY2D *copy)
{
    struct shape shape = {copy->WidthInBytes, copy->Height, 1, 1};

    CHECK_END(call, copy, dst, 0, 0, &shape);
    CHECK_END(call, copy, src, 0, 0, &shape);
}

static void check_3d(struct cg_record *call, const CUDA_MEMCPY3D *copy)
{
    struct shape shape = {copy->WidthInBytes, copy->Height, copy->Depth, 1};

    CHECK_END(call, copy, dst, copy->dstHeight, copy->dstZ, &shape);
    CHECK_END(call, copy, src, copy->srcHeight, copy->srcZ, &shape);
}

/* The peer form has its contexts where the plain one has reserved fields. */
_Static_assert(sizeof(CUDA_MEMCPY3D) == sizeof(CUDA_MEMCPY3D_PEER) &&
                   offsetof(CUDA_MEMCPY3D, dstPitch) == offsetof(CUDA_MEMCPY3D_PEER, dstPitch),
               "one layout");

static void check_pitched(struct cg_record *call, const char *name, const cudaPitchedPtr *pointer,
                          cudaPos at, const cudaExtent *extent)
{
    check_side(call,
               &(struct side){name, (uintptr_t)pointer->ptr, false, pointer->pitch, pointer->ysize,
                              at.x, at.y, at.z},
               &(struct shape){extent->width, extent->height, extent->depth, 1});
}

/* With an array at one end the width counts its elements, so bytes are the least it can mean. */
#define CHECK_PITCHED_ENDS(call, copy)                                                             \
    (check_pitched(call, "dstPtr", &(copy)->dstPtr, (copy)->dstPos, &(copy)->extent),              \
     check_pitched(call, "srcPtr", &(copy)->srcPtr, (copy)->srcPos, &(copy)->extent))

static void check_described(struct cg_record *call, const void *first)
{
    switch (call->function->check) {
    case CG_CHECK_COPY_2D:
        check_2d(call, first);
        break;
    case CG_CHECK_RUNTIME_COPY_3D:
        CHECK_PITCHED_ENDS(call, (const cudaMemcpy3DParms *)first);
        break;
    case CG_CHECK_RUNTIME_COPY_3D_PEER:
        CHECK_PITCHED_ENDS(call, (const cudaMemcpy3DPeerParms *)first);
        break;
    case CG_CHECK_RUNTIME_SET_3D:
        if (struct_argument(call, 2))
            check_pitched(call, "pitchedDevPtr", first, (cudaPos){0}, struct_argument(call, 2));
        break;
    default:
        check_3d(call, first);
    }
}

/* Returns whether it is a copy or a set, and could be read. */
static bool check_transfer(struct cg_record *call)
{
    switch (call->function->check) {
    case CG_CHECK_COPY:
        check_arguments(call);
        return true;
    case CG_CHECK_COPY_BATCH:
        check_batch(call);
        return true;
    case CG_CHECK_COPY_3D_BATCH:
        check_3d_batch(call);
        return true;
    case CG_CHECK_COPY_2D:
    case CG_CHECK_COPY_3D:
    case CG_CHECK_COPY_3D_PEER:
    case CG_CHECK_RUNTIME_COPY_3D:
    case CG_CHECK_RUNTIME_COPY_3D_PEER:
    case CG_CHECK_RUNTIME_SET_3D:
        if (!struct_argument(call, 0))
            return false;
        check_described(call, struct_argument(call, 0));
        return true;
    default:
        return false;
    }
}

/* The runtime's call has the names that the program knows, and one finding is enough. */
static bool is_checked_outside(const struct cg_record *call)
{
    return call->enclosing && call->enclosing->function->api == CG_API_RUNTIME &&
           call->enclosing->function->check;
}

void cg_copy_check(struct cg_record *call)
{
    if (!is_checked_outside(call) &&
        (check_transfer(call) || call->function->check == CG_CHECK_FREE))
        cg_coverage_count(CG_FAMILY_MEMORY);
}

static void explain_free(struct cg_record *call)
{
    uint64_t address = cg_record_arg(call, CG_ROLE_ADDRESS);
    struct cg_allocation allocation;

    /* Destructors often free what a reset of the device took with it, which does no harm. */
    if (cg_allocation_find(address, &allocation) && allocation.base == address &&
        cg_breaks(CG_RULE_MEM_DOUBLE_FREE,
                  allocation.freed.function && allocation.freed.function->check == CG_CHECK_FREE))
        cg_flag_with(call, CG_RULE_MEM_DOUBLE_FREE, (struct cg_evidence){.allocation = &allocation},
                     "%#lx, an allocation of %lu bytes, was already freed by %s. Free it once, and "
                     "look for two owners of the pointer",
                     address, allocation.size, allocation.freed.function->name);
}

void cg_copy_explain_failure(struct cg_record *call)
{
    if (call->status != CUDA_ERROR_INVALID_VALUE || is_checked_outside(call))
        return;
    if (call->function->check == CG_CHECK_FREE)
        explain_free(call);
    else
        check_transfer(call);
}
