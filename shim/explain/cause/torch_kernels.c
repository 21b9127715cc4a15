#include "explain/cause/torch_kernels.h"

#include <string.h>

#include "explain/code/signature.h"

#define IN_CLASSES "< n_classes"
#define IN_UNIT ">= zero &&"

/* The first whose name is part of the kernel's applies, and those after it of the same name. */
static const struct cg_torch_kernel kernels[] = {
    {"indexSelectSmallIndex", "< srcSelectDimSize", CG_INDEX, CG_TENSOR_INFO, "---nnnn", 2,
     .bound = 6},
    {"indexSelectLargeIndex", "< srcSelectDimSize", CG_INDEX, CG_TENSOR_INFO, "---nnnnn", 2,
     .bound = 7},
    {"indexFuncSmallIndex", "< dstAddDimSize", CG_INDEX, CG_TENSOR_INFO, "---nnnnn--", 2,
     .bound = 6},
    {"indexFuncLargeIndex", "< dstAddDimSize", CG_INDEX, CG_TENSOR_INFO, "---nnnnnn--", 2,
     .bound = 7},
    {"vectorized_gather_kernel", "< ind_dim_size", CG_INDEX, CG_POINTER, "pppnnnnnb", 2, 3, 5,
     .wraps = true},
    {"gpu_index_kernel", "index < sizes[i]", CG_INDEX, CG_ITERATOR, "n-", 3, 3, 28, .column = 2,
     .wraps = true},
    {"index_copy_kernel_impl", "< self_dim_size", CG_INDEX, CG_ITERATOR, "n-", 1, 3, 3,
     .column = 1},
    {"index_fill_kernel_impl", "< self_dim_size", CG_INDEX, CG_ITERATOR, "n-", 1, 2, 2, .column = 1,
     .wraps = true},
    {"cuda_take_put_kernel", "idx < numel", CG_INDEX, CG_ITERATOR, "n-", 1, 2, 2, .column = 1,
     .wraps = true},
    {"_cuda_scatter_gather_internal_kernel", "< index_size", CG_INDEX, CG_ITERATOR, "n-", 0, 3, 1,
     .column = 2},
    {"_cuda_scatter_fill_internal_kernel", "< index_size", CG_INDEX, CG_ITERATOR, "n-", 0, 2, 1,
     .column = 1},
    {"index_elementwise_kernel", .subject = CG_INDEX},
    {"_scatter_gather_elementwise_kernel", .subject = CG_INDEX},
    {"max_unpooling2d_forward_kernel", "< outputImageSize", CG_INDEX, CG_POINTER, "nppnnnnnp", 2, 0,
     6, .bounds_area = true},
    {"max_unpooling", .subject = CG_INDEX},
    {"EmbeddingBag_updateOutputKernel_sum_mean", "numRows", CG_ROW, CG_POINTER, "pppppnnnnnnppnnn",
     0, 5, .bound = 15},
    {"EmbeddingBag_updateOutputKernel_sum_mean", "", CG_BAG_OFFSET, CG_POINTER, "pppppnnnnnnppnnn",
     1, 6, .bound = 5},
    {"EmbeddingBag_updateOutputKernel_max", "numRows", CG_ROW, CG_POINTER, "pppppnnnnnppnn", 0, 5,
     .bound = 13},
    {"EmbeddingBag_updateOutputKernel_max", "", CG_BAG_OFFSET, CG_POINTER, "pppppnnnnnppnn", 1, 6,
     .bound = 5},
    {"nll_loss_forward_no_reduce_cuda_kernel", IN_CLASSES, CG_LABEL, CG_POINTER, "n-pppnn", 2, 0, 5,
     .ignored = 6},
    {"nll_loss_backward_no_reduce_cuda_kernel", IN_CLASSES, CG_LABEL, CG_POINTER, "np--pnn", 1, 0,
     5, .ignored = 6},
    {"ward_reduce_cuda_kernel_1d", IN_CLASSES, CG_LABEL, CG_POINTER, "pppppbnn", 3, CG_NONE, 6,
     .ignored = 7},
    {"forward_reduce_cuda_kernel_2d", IN_CLASSES, CG_LABEL, CG_POINTER, "pppppbnnnn", 3, 6, 8,
     .ignored = 9},
    {"backward_reduce_cuda_kernel_2d", IN_CLASSES, CG_LABEL, CG_POINTER, "pppppbnnnn", 2, 6, 8,
     .ignored = 9},
    {"nll_loss2d_forward_kernel", IN_CLASSES, CG_LABEL, CG_MAPS, "pppppnnnn", 3, 6, 5,
     .ignored = 8},
    {"nll_loss2d_backward_kernel", IN_CLASSES, CG_LABEL, CG_MAPS, "pppppbnnnn", 2, 7, 6,
     .ignored = 9},
    {"nll_loss2d_forward_no_reduce_kernel", "cur_target < ", CG_LABEL, CG_ACCESSOR, "n---pn", 2,
     .bound = 1, .ignored = 5},
    {"nll_loss2d", .subject = CG_LABEL},
    {"MultiMarginLoss_forward_kernel", "target_k < dim", CG_LABEL, CG_POINTER, "ppppnnb-", 2, 4,
     .bound = 5},
    {"renormRowsL1", "zero", CG_PROBABILITY, CG_ROWS, "pnn", 0, .count = 1},
    {"sampleMultinomialWithReplacement", "cumdist", CG_PROBABILITY, CG_ROWS, "-npnnpp", 6,
     .count = 3},
    {"sampleMultinomial", .subject = CG_PROBABILITY},
    {"binary_cross_entropy_out_cuda", IN_UNIT, CG_UNIT_INTERVAL, .passing = CG_ELEMENTWISE},
    {"bernoulli_tensor_cuda_kernel", "<= 1", CG_UNIT_INTERVAL, CG_TENSOR_INFO, "--n-", .operand = 1,
     .hint = "a probability is NaN or outside 0 to 1"},
    {"compute_cuda_kernel<", "result_size ==", CG_REPEATS, CG_SUMS, "pppnn", 1, 3, .bound = 4,
     .hint = "a repeat is negative, or the repeats do not add up to output_size"},
    {"masked_scatter_size_check", "<= srcSize", CG_MASK, CG_LAST_SUM, "ppn", 0, .bound = 2,
     .hint = "the mask selects more elements than the source has"},
    {"_validate_compressed_sparse_indices",
     .hint = "a sparse tensor's indices do not fit its size, or are not in rising order"},
    {"_assert_async_cuda_kernel", "", CG_STATED, CG_FLAG, .shape = "p-"},
};

const struct cg_torch_kernel *cg_torch_kernel_of(const cJSON *kernel)
{
    const char *name = cg_json_words(kernel, "name");

    /* A very long name may have stayed mangled, and a few kernels are in no namespace. */
    if (!strstr(name, "at::native::") && !strstr(name, "2at6native") &&
        !strstr(cg_json_words(kernel, "module"), "/libtorch_cuda.so"))
        return NULL;
    for (size_t i = 0; i < CG_COUNT(kernels); i++)
        if (strstr(name, kernels[i].name))
            return &kernels[i];
    return NULL;
}

const struct cg_torch_kernel *cg_torch_next_check(const struct cg_torch_kernel *known)
{
    const struct cg_torch_kernel *next = known + 1;

    return next < kernels + CG_COUNT(kernels) && strcmp(next->name, known->name) == 0 ? next : NULL;
}

static bool fits(const char *type, char letter)
{
    if (!type)
        return false;
    if (letter == 'p')
        return cg_signature_is_pointer(type);
    if (letter == 'b')
        return strcmp(type, "bool") == 0;
    type += strncmp(type, "unsigned ", 9) ? 0 : 9;
    return letter == '-' || strcmp(type, "int") == 0 || strcmp(type, "long") == 0;
}

const cJSON *cg_torch_param(const cJSON *kernel, const struct cg_torch_kernel *known, int position)
{
    const cJSON *params = cg_json_get(kernel, "params");
    const char *letter = known->shape;

    CG_JSON_EACH (param, letter ? params : NULL)
        if (!*letter || !fits(cg_json_text(param, "type"), *letter++))
            return NULL;
    return letter && !*letter ? cg_json_at(params, (uint64_t)position) : NULL;
}
