#include "explain/hints/assert_hints.h"

#include <stdlib.h>
#include <string.h>

#include "explain/cause/torch_kernels.h"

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
                            const struct cg_torch_kernel *known)
{
    bool has_bound = known->bound && known->passing != CG_ITERATOR && !known->bounds_area;
    double size =
        has_bound ? cg_json_number(cg_torch_param(kernel, known, known->bound), "value", 0) : 0;

    if (known->hint) {
        cg_text_printf(message, "%s", known->hint);
        return known->subject == CG_INDEX ? "index-range" : "value-range";
    }
    switch (known->subject) {
    case CG_INDEX:
        cg_text_printf(message, "an index or token id is out of range");
        if (size > 0)
            cg_text_printf(message, " for a dimension of size %.0f", size);
        break;
    case CG_ROW:
        cg_text_printf(message, "an id is out of range for the embedding table");
        if (size > 0)
            cg_text_printf(message, " of %.0f rows", size);
        cg_text_printf(message, ", or the bags' offsets are out of order");
        break;
    case CG_LABEL:
        describe_label(message, size,
                       known->ignored ? cg_torch_param(kernel, known, known->ignored) : NULL);
        break;
    case CG_PROBABILITY:
        cg_text_printf(message, "a probability to sample by is NaN, infinite or negative, or a "
                                "whole row is zero");
        return "value-range";
    case CG_UNIT_INTERVAL:
        cg_text_printf(message, "an input or target of binary cross entropy is NaN or outside 0 to "
                                "1; for logits there is binary_cross_entropy_with_logits");
        return "value-range";
    case CG_STATED:
        return stated_hint(message, cg_torch_param(kernel, known, 1));
    default:
        return NULL;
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

    const struct cg_torch_kernel *known = cg_torch_kernel_of(kernel);
    return known ? describe(message, kernel, known) : NULL;
}
