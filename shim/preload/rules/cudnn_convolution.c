#include "preload/rules/cudnn_convolution.h"

#include <string.h>

#include "preload/rules/findings.h"

/* With nothing larger, no arithmetic here overflows. */
#define MOST_SIZE INT32_MAX

static bool all_within(const int64_t *values, int count, int64_t least, int64_t most)
{
    for (int i = 0; i < count; i++)
        if (values[i] < least || values[i] > most)
            return false;
    return true;
}

static const int64_t *spatial(const struct cg_convolution *conv, const struct cg_tensor *tensor)
{
    return tensor->dims + tensor->rank - conv->window.rank;
}

static bool is_computable(const struct cg_convolution *conv)
{
    const struct cg_window *window = &conv->window;

    return all_within(spatial(conv, conv->x), window->rank, 1, MOST_SIZE) &&
           all_within(spatial(conv, conv->w), window->rank, 1, MOST_SIZE) &&
           all_within(spatial(conv, conv->y), window->rank, 1, MOST_SIZE) &&
           all_within(window->before, window->rank, 0, MOST_SIZE) &&
           all_within(window->after, window->rank, 0, MOST_SIZE) &&
           all_within(window->stride, window->rank, 1, MOST_SIZE) &&
           all_within(window->dilation, window->rank, 1, MOST_SIZE);
}

/* How far the dilated filter can move along a dimension of the unpadded input. */
static int64_t travel(const struct cg_convolution *conv, int dim)
{
    int64_t span = (spatial(conv, conv->w)[dim] - 1) * conv->window.dilation[dim] + 1;

    return spatial(conv, conv->x)[dim] - span;
}

static int64_t output_size(const struct cg_convolution *conv, int dim)
{
    int64_t padded = travel(conv, dim) + conv->window.before[dim] + conv->window.after[dim];

    return padded < 0 ? 0 : padded / conv->window.stride[dim] + 1;
}

/* Changes the padding of the dimensions that are wrong, if some padding would make them right. */
static bool find_padding(const struct cg_convolution *conv, struct cg_window *fitting)
{
    for (int i = 0; i < fitting->rank; i++) {
        int64_t wanted = spatial(conv, conv->y)[i];
        int64_t least = (wanted - 1) * fitting->stride[i] - travel(conv, i);
        int64_t most = least + fitting->stride[i] - 1;

        if (output_size(conv, i) == wanted)
            continue;
        fitting->before[i] = fitting->after[i] = (CG_MAX(least, 0) + 1) / 2;
        if (fitting->before[i] + fitting->after[i] <= most)
            continue;
        if (most < 0 || !conv->is_graph)
            return false;
        fitting->before[i]--;
    }
    return true;
}

struct cg_dims cg_per_dim(const int64_t *values, int count)
{
    return cg_dims(values, all_within(values, count, values[0], values[0]) ? 1 : count);
}

static void append_padding(struct cg_text *text, const struct cg_window *window)
{
    cg_text_printf(text, "padding %s", cg_per_dim(window->before, window->rank).text);
    if (memcmp(window->before, window->after, (size_t)window->rank * sizeof *window->after) != 0)
        cg_text_printf(text, " before and %s after", cg_per_dim(window->after, window->rank).text);
}

static void flag_output_shape(struct cg_record *call, const struct cg_convolution *conv,
                              const int64_t *expected)
{
    const struct cg_window *window = &conv->window;
    struct cg_window fitting = *window;
    int rank = window->rank;
    struct cg_text text = {0};

    cg_text_printf(&text, "%s is %s, but %s %s with filter %s, stride %s", conv->y->name,
                   cg_dims(spatial(conv, conv->y), rank).text, conv->x->name,
                   cg_dims(spatial(conv, conv->x), rank).text,
                   cg_per_dim(spatial(conv, conv->w), rank).text,
                   cg_per_dim(window->stride, rank).text);
    if (!all_within(window->dilation, rank, 1, 1))
        cg_text_printf(&text, ", dilation %s", cg_per_dim(window->dilation, rank).text);
    cg_text_printf(&text, " and ");
    append_padding(&text, window);
    cg_text_printf(&text, " gives %s; ", cg_dims(expected, rank).text);
    if (find_padding(conv, &fitting)) {
        append_padding(&text, &fitting);
        cg_text_printf(&text, " would fit");
    } else {
        cg_text_printf(&text, "no padding would fit, so check the stride or resize %s",
                       conv->y->name);
    }
    cg_flag(call, CG_RULE_CONV_OUTPUT_SHAPE, "%s", cg_text_string(&text));
    cg_text_free(&text);
}

static void check_output_shape(struct cg_record *call, const struct cg_convolution *conv)
{
    int64_t expected[CG_TENSOR_MOST_DIMS];
    bool fits = true;

    if (!is_computable(conv))
        return;
    for (int i = 0; i < conv->window.rank; i++) {
        expected[i] = output_size(conv, i);
        fits &= expected[i] == spatial(conv, conv->y)[i];
    }
    if (cg_breaks(CG_RULE_CONV_OUTPUT_SHAPE, !fits))
        flag_output_shape(call, conv, expected);
}

static bool check_channels(struct cg_record *call, const struct cg_convolution *conv)
{
    const struct cg_tensor *x = conv->x, *w = conv->w, *y = conv->y;
    int64_t groups = conv->is_graph ? CG_MAX(x->dims[1] / w->dims[1], 1) : conv->groups;

    if (x->dims[0] != y->dims[0])
        cg_flag(call, CG_RULE_CONV_CHANNELS,
                "%s has a batch of %ld, but %s has %ld. Set both descriptors for the same batch",
                y->name, y->dims[0], x->name, x->dims[0]);
    else if (x->dims[1] != groups * w->dims[1])
        cg_flag(call, CG_RULE_CONV_CHANNELS,
                "%s has %ld channels, but %s takes %ld per group and the group count is %ld. A "
                "filter's dimensions are output channels, then input channels per group",
                x->name, x->dims[1], w->name, w->dims[1], groups);
    else if (y->dims[1] != w->dims[0])
        cg_flag(call, CG_RULE_CONV_CHANNELS,
                "%s has %ld channels, but %s gives %ld. A filter's dimensions are output channels, "
                "then input channels per group",
                y->name, y->dims[1], w->name, w->dims[0]);
    else if (cg_breaks(CG_RULE_CONV_CHANNELS, w->dims[0] % groups))
        cg_flag(call, CG_RULE_CONV_CHANNELS,
                "%s has %ld output channels, which %ld groups cannot share equally. Make them a "
                "multiple of the group count",
                w->name, w->dims[0], groups);
    else
        return true;
    return false;
}

void cg_cudnn_check_convolution(struct cg_record *call, const struct cg_convolution *conv)
{
    const struct cg_tensor *x = conv->x, *w = conv->w, *y = conv->y;
    int rank = conv->window.rank + 2;
    bool has_plain_channels =
        x->rank == rank && !x->is_vectorized && !w->is_vectorized && !y->is_vectorized;

    /* The graph API may give the groups a dimension of their own. */
    if (cg_breaks(CG_RULE_CONV_RANK, x->rank != w->rank || x->rank != y->rank || x->rank < rank ||
                                         (x->rank > rank && !conv->is_graph)))
        cg_flag(call, CG_RULE_CONV_RANK,
                "%s, %s and %s have %d, %d and %d dimensions, but a %d-D convolution needs %d in "
                "each. Give all its descriptors the same spatial dimensions",
                x->name, w->name, y->name, x->rank, w->rank, y->rank, conv->window.rank, rank);
    else if (x->rank <= rank + 1 && (!has_plain_channels || check_channels(call, conv)))
        check_output_shape(call, conv);
}
