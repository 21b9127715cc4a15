#include "explain/assert_hints.h"

#include <stdlib.h>
#include <string.h>

#include "explain/signature.h"

#define NONE (-1)

enum subject { INDEX, ROW, LABEL, PROBABILITY, UNIT_INTERVAL, STATED };

/*
 * `shape` has a letter for each parameter: p for a pointer, n for an int or a long, b for a bool
 * and - for anything. The positions hold only for a kernel of that shape.
 */
struct known_kernel {
    const char *name;
    enum subject subject;
    const char *shape;
    int size;    /* the position of the bound */
    int ignored; /* and of ignore_index */
};

/* The first whose name is part of the kernel's applies. */
static const struct known_kernel known_kernels[] = {
    {"indexSelectSmallIndex", INDEX, "---nnnn", 6, NONE},
    {"indexSelectLargeIndex", INDEX, "---nnnnn", 7, NONE},
    {"vectorized_gather_kernel", INDEX, "pppnnnnnb", 5, NONE},
    {"indexFuncSmallIndex", INDEX, "---nnnnn--", 6, NONE},
    {"indexFuncLargeIndex", INDEX, "---nnnnnn--", 7, NONE},
    {"index_elementwise_kernel", INDEX, NULL, NONE, NONE},
    {"_scatter_gather_elementwise_kernel", INDEX, NULL, NONE, NONE},
    {"max_unpooling", INDEX, NULL, NONE, NONE},
    {"EmbeddingBag_updateOutputKernel_sum_mean", ROW, "pppppnnnnnnppnnn", 15, NONE},
    {"EmbeddingBag_updateOutputKernel_max", ROW, "pppppnnnnnppnn", 13, NONE},
    {"nll_loss_forward_no_reduce_cuda_kernel", LABEL, "n-pppnn", 5, 6},
    {"nll_loss_backward_no_reduce_cuda_kernel", LABEL, "np--pnn", 5, 6},
    {"ward_reduce_cuda_kernel_1d", LABEL, "pppppbnn", 6, 7},
    {"ward_reduce_cuda_kernel_2d", LABEL, "pppppbnnnn", 8, 9},
    {"nll_loss2d_forward_kernel", LABEL, "pppppnnnn", 5, 8},
    {"nll_loss2d", LABEL, NULL, NONE, NONE},
    {"MultiMarginLoss_forward_kernel", LABEL, "ppppnnb-", 5, NONE},
    {"sampleMultinomial", PROBABILITY, NULL, NONE, NONE},
    {"renormRowsL1", PROBABILITY, NULL, NONE, NONE},
    {"binary_cross_entropy_out_cuda", UNIT_INTERVAL, NULL, NONE, NONE},
    {"_assert_async_cuda_kernel", STATED, "p-", NONE, NONE},
};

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

/* NULL unless the kernel has the known shape. */
static const cJSON *param_at(const cJSON *kernel, const char *shape, int position)
{
    const cJSON *found = NULL;
    int index = 0;

    CG_JSON_EACH (param, shape ? cg_json_get(kernel, "params") : NULL) {
        if (!shape[index] || !fits(cg_json_text(param, "type"), shape[index]))
            return NULL;
        if (index++ == position)
            found = param;
    }
    return found && !shape[index] ? found : NULL;
}

/* The text that torch._assert_async passes by value. */
static const char *stated_hint(struct cg_text *message, const cJSON *param)
{
    const char *digits = cg_json_text(param, "bytes");

    if (!digits || strncmp(digits, "00", 2) == 0)
        return NULL;
    cg_text_printf(message, "PyTorch's check of a tensor's values failed: ");
    for (; digits[0] && strncmp(digits, "00", 2) != 0; digits += 2) {
        char byte = (char)strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);

        cg_text_append(message, &byte, 1);
    }
    return "value-range";
}

static void describe_label(struct cg_text *message, double classes, const cJSON *ignored)
{
    if (classes > 0)
        cg_text_printf(message, "a class label is outside 0 to %.0f: the input has %.0f classes",
                       classes - 1, classes);
    else
        cg_text_printf(message, "a class label is negative, or not below the number of classes");
    if (cg_json_get(ignored, "value") && !cg_json_text(ignored, "value"))
        cg_text_printf(message, ", and ignore_index is %.0f", cg_json_number(ignored, "value", 0));
}

static const char *describe(struct cg_text *message, const cJSON *kernel,
                            const struct known_kernel *known)
{
    double size = cg_json_number(param_at(kernel, known->shape, known->size), "value", 0);

    switch (known->subject) {
    case INDEX:
        cg_text_printf(message, "an index or token id is out of range");
        if (size > 0)
            cg_text_printf(message, " for a dimension of size %.0f", size);
        break;
    case ROW:
        cg_text_printf(message, "an id is out of range for the embedding table");
        if (size > 0)
            cg_text_printf(message, " of %.0f rows", size);
        cg_text_printf(message, ", or the bags' offsets are out of order");
        break;
    case LABEL:
        describe_label(message, size, param_at(kernel, known->shape, known->ignored));
        break;
    case PROBABILITY:
        cg_text_printf(message, "a probability to sample by is NaN, infinite or negative, or a "
                                "whole row is zero");
        return "value-range";
    case UNIT_INTERVAL:
        cg_text_printf(message, "an input or target of binary cross entropy is NaN or outside 0 to "
                                "1; for logits there is binary_cross_entropy_with_logits");
        return "value-range";
    case STATED:
        return stated_hint(message, param_at(kernel, known->shape, 1));
    }
    return "index-range";
}

static bool is_inductors(const char *name)
{
    static const char *const prefixes[] = {"triton_poi_", "triton_red_", "triton_per_",
                                           "triton_tem_"};

    for (size_t i = 0; i < CG_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Inductor names a kernel after the operations that it fused. */
static bool looks_up_indices(const char *name)
{
    static const char *const operations[] = {"embedding", "index", "gather", "scatter", "nll_loss"};

    return CG_CONTAINS_ANY(name, operations);
}

const char *cg_hint_at_assert(struct cg_text *message, const cJSON *kernel, bool is_exact)
{
    const char *name = cg_json_text(kernel, "name");

    if (!name)
        return NULL;
    if (is_inductors(name) && strstr(name, "assert_async") && !looks_up_indices(name)) {
        cg_text_printf(message, "a torch._assert_async failed in code from torch.compile; its "
                                "message is on stderr");
        return "value-range";
    }
    if (is_inductors(name) && (is_exact || looks_up_indices(name))) {
        cg_text_printf(message, "an index, token id or label is out of range in code from "
                                "torch.compile; the kernel's message on stderr gives the bounds");
        return "index-range";
    }
    /* A name with a lambda in it may have stayed mangled. */
    if (!strstr(name, "at::native::") && !strstr(name, "2at6native"))
        return NULL;
    for (size_t i = 0; i < CG_COUNT(known_kernels); i++)
        if (strstr(name, known_kernels[i].name))
            return describe(message, kernel, &known_kernels[i]);
    return NULL;
}
