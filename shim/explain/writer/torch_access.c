#include "explain/writer/torch_access.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "explain/memory/torch_structs.h"

#define POINTER_BYTES 8
/* A ReduceOp ends with its source, two results, three scratch buffers and two words more. */
#define REDUCTION_TAIL 64

struct site {
    const cJSON *use;
    const char *name;
    uint64_t argument;
    uint64_t offset;
};

static const cJSON *param_at(const struct site *site, uint64_t index)
{
    return cg_json_at(cg_json_get(cg_json_get(site->use, "kernel"), "params"), index);
}

static uint64_t value_at(const struct site *site, uint64_t index)
{
    return cg_json_word(param_at(site, index), "value");
}

static uint64_t size_at(const struct site *site, uint64_t index)
{
    return cg_json_word(param_at(site, index), "size");
}

static bool has(const struct site *site, const char *part)
{
    return strstr(site->name, part) != NULL;
}

static const char *after(const char *text, const char *part)
{
    const char *found = text ? strstr(text, part) : NULL;

    return found ? found + strlen(part) : NULL;
}

static bool has_address_at(const struct site *site, uint64_t argument, uint64_t offset)
{
    CG_JSON_EACH (given, cg_json_get(site->use, "buffers"))
        if (cg_json_number(given, "argument", -1) == (double)argument &&
            cg_json_word(given, "field_offset") == offset)
            return true;
    return false;
}

/* The type that an elementwise functor takes as its input `index`. */
static enum cg_element input_type(const struct site *site, uint64_t index)
{
    const char *functor = after(after(site->name, "Functor"), "<");
    const char *lambda = after(site->name, "{lambda(");

    while (lambda && *lambda == ')')
        lambda = after(lambda, "{lambda(");
    if (functor && (!lambda || functor < lambda))
        return cg_element_of_type(functor);
    for (; lambda && index; index--)
        lambda = lambda[strcspn(lambda, ",)")] == ',' ? after(lambda, ", ") : NULL;
    return cg_element_of_type(lambda);
}

/* Bytes of a parameter. False if they were not kept. */
static bool read_param(const struct site *site, uint64_t argument, uint64_t offset, unsigned size,
                       uint64_t *bits)
{
    const cJSON *param = param_at(site, argument);

    *bits = cg_param_field(param, offset, size);
    if (!cg_json_get(param, "value") || offset + size > sizeof *bits)
        return strlen(cg_json_words(param, "bytes")) >= 2 * (offset + size);
    memcpy(bits, (char *)&(uint64_t){value_at(site, argument)} + offset, size);
    return offset + size <= size_at(site, argument);
}

/* A loader or storer that casts starts with a c10::ScalarType for each of its operands. */
static enum cg_element cast_type(const struct site *site, uint64_t argument, uint64_t index)
{
    static const enum cg_element types[16] = {
        CG_UINT8,   CG_INT8,    CG_INT16,   CG_INT32,       CG_INT64,
        CG_FLOAT16, CG_FLOAT32, CG_FLOAT64, [11] = CG_BOOL, [15] = CG_BFLOAT16};
    uint64_t code;

    return read_param(site, argument, index, 1, &code) && code < CG_COUNT(types) ? types[code]
                                                                                 : CG_NO_ELEMENT;
}

/* The operands of a TensorIterator: its outputs, and then its inputs. */
static void tell_operand(struct cg_access *access, const struct site *site, uint64_t index)
{
    const char *several = after(site->name, "for_multi_outputs<");
    uint64_t outputs = several ? strtoul(several, NULL, 10) : 1;

    access->direction = index < outputs ? CG_WRITES : CG_READS;
    access->count = value_at(site, 0);
    access->action = has(site, "FillFunctor<")         ? CG_FILLS
                     : has(site, "_copy_kernel_cuda(") ? CG_COPIES
                                                       : CG_COMPUTES;
    /* It always works in place, and leaves the other elements as they were. */
    if (has(site, "::masked_fill_kernel(")) {
        access->action = CG_FILLS;
        access->is_partial = true;
    }
    access->may_cast =
        !has(site, "direct_copy_kernel") || has(site, "WithCast<") || has(site, "gpu_kernel_impl<");
    if (has(site, "LoadWithCast<"))
        access->type = index ? cast_type(site, 5, index - 1) : cast_type(site, 6, 0);
    else if (has(site, "gpu_kernel_impl<"))
        access->type = CG_NO_ELEMENT;
    else if (index >= outputs || access->action == CG_FILLS || has(site, "direct_copy_kernel"))
        access->type = input_type(site, index >= outputs ? index - outputs : 0);
    else if (access->action == CG_COPIES)
        access->type = has(site, "bfloat16_copy")   ? CG_BFLOAT16
                       : has(site, ":float16_copy") ? CG_FLOAT16
                                                    : CG_NO_ELEMENT;
}

/* (count, functor, pointers, ...) */
static void tell_contiguous(struct cg_access *access, const struct site *site)
{
    if (!has_address_at(site, 2, 0))
        return;
    if (site->argument != 2) {
        access->direction = site->argument == 1 ? CG_READS : CG_UNUSED;
        return;
    }
    tell_operand(access, site, site->offset / POINTER_BYTES);
    access->is_contiguous = !has(site, " OffsetCalculator<");
    /* Both functors start with their value. */
    if (access->action == CG_FILLS &&
        read_param(site, 1, 0, cg_element_size(access->type), &access->fill))
        access->fill_size = cg_element_size(access->type);
}

/* (count, {offsets, pointers, functor}) */
static void tell_strided(struct cg_access *access, const struct site *site)
{
    uint64_t operands = 0;

    while (cg_after_offsets(operands + 1) + (operands + 1) * POINTER_BYTES <= size_at(site, 1))
        operands++;

    uint64_t start = cg_after_offsets(operands);
    if (!has(site, "gpu_kernel_impl") || !has_address_at(site, 1, start))
        return;
    if (site->offset < start)
        access->direction = CG_UNUSED;
    else if (site->offset < start + operands * POINTER_BYTES)
        tell_operand(access, site, (site->offset - start) / POINTER_BYTES);
    else
        access->direction = CG_READS;
}

/* (count, {offsets, ...}), with a letter for each pointer that follows: out, source or index. */
static void tell_indexed(struct cg_access *access, const struct site *site)
{
    static const struct {
        const char *function;
        uint64_t operands;
        const char *roles;
        bool is_partial;
    } kinds[] = {
        {"index_put_kernel_impl<", 3, "osi", true},
        {"index_copy_kernel_impl<", 3, "ois", true},
        {"index_fill_kernel_impl<", 2, "oi", true},
        {"index_kernel_impl<", 3, "osi", false},
        {"flip_kernel_impl<", 2, "os", false},
        {":take_kernel(", 2, "ois", false},
        {":put_kernel(", 2, "sio", true},
        {"scatter_gather_internal_kernel<false", 3, "ios", false},
        {"scatter_gather_internal_kernel<true", 3, "ios", true},
        {"scatter_fill_internal_kernel<", 2, "io", true},
    };
    size_t kind = 0;
    size_t place = 0;

    while (kind < CG_COUNT(kinds) && !has(site, kinds[kind].function))
        kind++;
    if (kind == CG_COUNT(kinds) || !has_address_at(site, 1, cg_after_offsets(kinds[kind].operands)))
        return;
    for (uint64_t at = cg_after_offsets(kinds[kind].operands); at < site->offset;
         at += POINTER_BYTES)
        place += has_address_at(site, 1, at);

    const char *roles = kinds[kind].roles;
    int role = place < strlen(roles) ? roles[place] : 'i';
    access->direction = site->offset < cg_after_offsets(kinds[kind].operands) ? CG_UNUSED
                        : role == 'o'                                         ? CG_WRITES
                                                                              : CG_READS;
    access->is_index = role == 'i';
    access->is_partial = kinds[kind].is_partial;
    access->count = role == 'o' && !access->is_partial ? value_at(site, 0) : 0;
    access->action = strchr(roles, 's') && !has(site, "::Reduce") ? CG_COPIES : CG_COMPUTES;
}

static void tell_reduction(struct cg_access *access, const struct site *site)
{
    uint64_t source = size_at(site, 0) - REDUCTION_TAIL;

    if (!has_address_at(site, 0, source) || !has_address_at(site, 0, source + POINTER_BYTES))
        return;
    access->action = CG_REDUCES;
    access->direction = site->offset < source    ? CG_UNUSED
                        : site->offset == source ? CG_READS
                                                 : CG_WRITES;
    if (site->offset == source)
        access->type = cg_element_of_type(after(site->name, "ReduceOp<"));
}

/* (count, seed, distribution, {perhaps offsets, output}) */
static void tell_random(struct cg_access *access, const struct site *site)
{
    uint64_t output = size_at(site, 3) > cg_after_offsets(1) ? cg_after_offsets(1) : 0;

    if (site->argument != 3) {
        access->direction = CG_READS;
    } else if (has_address_at(site, 3, output)) {
        access->direction = site->offset == output ? CG_WRITES : CG_UNUSED;
        access->count = value_at(site, 0);
    }
}

/* (count, function, output), as for arange. */
static void tell_range(struct cg_access *access, const struct site *site)
{
    access->direction = site->argument == 2 ? CG_WRITES : CG_UNUSED;
    access->count = value_at(site, 0);
    access->is_contiguous = true;
}

/* (output, input, indices, ...) */
static void tell_gather(struct cg_access *access, const struct site *site)
{
    if (access->direction != CG_UNUSED)
        access->direction = site->argument ? CG_READS : CG_WRITES;
    access->action = CG_COPIES;
    access->is_index = site->argument > 1;
    access->is_guess = false;
    /* They move bytes, whatever those are. */
    if (!access->is_index)
        access->type = CG_NO_ELEMENT;
}

/* (output, {inputs, ...}, ...). An empty input has no address; unused slots have old ones. */
static void tell_join(struct cg_access *access, const struct site *site)
{
    tell_gather(access, site);
    if (site->argument > 1 ||
        (site->offset > POINTER_BYTES && !has_address_at(site, 1, site->offset - POINTER_BYTES) &&
         !has_address_at(site, 1, site->offset - POINTER_BYTES - POINTER_BYTES)))
        access->direction = CG_UNUSED;
}

/* (output, input, classes), or (output, input, rows, stride, classes, ...) */
static void tell_softmax(struct cg_access *access, const struct site *site)
{
    bool is_by_warp = has(site, "softmax_warp_forward<");
    uint64_t blocks = cg_json_word(cg_json_get(site->use, "kernel"), "blocks");

    if (site->argument > 1)
        return;
    access->is_guess = false;
    access->row_length = value_at(site, is_by_warp ? 4 : 2);
    access->count = access->row_length * (is_by_warp ? value_at(site, 2) : blocks);
    access->is_contiguous = !is_by_warp || value_at(site, 3) == access->row_length;
}

/* Keys, and then values, come as two neighbouring parameters, of which the const one is read. */
static void tell_sort(struct cg_access *access, const struct site *site)
{
    const char *other = cg_json_text(param_at(site, site->argument ^ 1), "type");

    if (access->direction == CG_UNTOLD && other && strstr(other, " const*"))
        access->direction = CG_WRITES;
    access->action = CG_COPIES;
    access->pair = (unsigned)(site->argument / 2);
}

/* Some of them take their labels without a const. */
static void tell_loss(struct cg_access *access, const struct site *site)
{
    (void)site;
    if (access->type == CG_INT64 && access->direction != CG_UNUSED)
        access->direction = CG_READS;
}

/* ({lists of tensors, ...}, functor<..., the list that is written>, ...) */
static void tell_lists(struct cg_access *access, const struct site *site)
{
    static const unsigned tensors_by_depth[] = {110, 64, 48, 36, 30};
    const char *depth = after(site->name, "::TensorListMetadata<");
    const char *end = after(after(site->name, "Functor<"), ">");

    /* Larger lists, which newer releases have, are laid out otherwise. */
    if (!depth || *depth < '1' || *depth > '5' || !end || end[-3] != ' ' || end[-2] < '0' ||
        end[-2] >= *depth || site->argument || size_at(site, 0) > 4096)
        return;

    uint64_t tensors = tensors_by_depth[*depth - '1'];
    uint64_t list = site->offset / POINTER_BYTES / tensors;
    access->direction = list >= (uint64_t)(*depth - '0')    ? CG_UNUSED
                        : list == (uint64_t)(end[-2] - '0') ? CG_WRITES
                                                            : CG_READS;
    access->action = has(site, "Copy") ? CG_COPIES : CG_COMPUTES;
    access->may_cast = has(site, "::CopyFunctor<");
    access->pair = (unsigned)(site->offset / POINTER_BYTES % tensors);
    access->is_contiguous = true;
    /* The slots beyond a list's end hold what they held before. */
    access->is_guess = access->is_partial = access->pair > 0;
}

void cg_torch_access(struct cg_access *access, const cJSON *use, const cJSON *given)
{
    static const struct {
        const char *kernel;
        void (*tell)(struct cg_access *access, const struct site *site);
    } kernels[] = {
        {"::vectorized_elementwise_kernel<", tell_contiguous},
        {"::unrolled_elementwise_kernel", tell_contiguous},
        {"::elementwise_kernel<", tell_strided},
        {"::index_elementwise_kernel<", tell_indexed},
        {"::_scatter_gather_elementwise_kernel<", tell_indexed},
        {"::reduce_kernel<", tell_reduction},
        {"::distribution_elementwise_grid_stride_kernel<", tell_random},
        {"::elementwise_kernel_with_index<", tell_range},
        {"::vectorized_gather_kernel<", tell_gather},
        {"::indexSelect", tell_gather},
        {"::CatArrayBatchedCopy", tell_join},
        {"::softmax_warp_forward<", tell_softmax},
        {"::cunn_SoftMaxForward", tell_softmax},
        {"::DeviceRadixSortSingleTileKernel<", tell_sort},
        {"::DeviceRadixSortOnesweepKernel<", tell_sort},
        {"::nll_loss", tell_loss},
        {"::ctc_loss", tell_loss},
        {"::multi_tensor_apply_kernel<", tell_lists},
    };
    static const char *const marks[] = {
        "at::native::", "at_cuda_detail::", "::softmax_warp_forward<"};
    struct site site = {use, cg_json_words(cg_json_get(use, "kernel"), "name"),
                        cg_json_word(given, "argument"), cg_json_word(given, "field_offset")};

    if (!CG_CONTAINS_ANY(site.name, marks))
        return;
    for (size_t i = 0; i < CG_COUNT(kernels); i++)
        if (has(&site, kernels[i].kernel)) {
            kernels[i].tell(access, &site);
            return;
        }
}
