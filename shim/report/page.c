#include "report/page.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report/user_line.h"
#include "stack/signature.h"

#define LABEL_WIDTH 11
#define PROSE_WIDTH 100
#define KERNEL_LIMIT 120
#define WORD_LIMIT 200
#define MOST_SCALARS 8

void cg_page_row(struct cg_page *page, const char *label)
{
    cg_text_printf(page->text, "\n  %-*s ", LABEL_WIDTH, label);
    page->rows++;
}

static const char *break_in(const char *line)
{
    const char *space = memrchr(line, ' ', PROSE_WIDTH);

    return space ? space : strchr(line, ' ');
}

void cg_page_prose(struct cg_page *page, const char *label, const char *prose)
{
    struct cg_text clean = {0};

    cg_text_printable(&clean, prose, SIZE_MAX);
    for (const char *at = cg_text_string(&clean); *at; label = "") {
        const char *space = strlen(at) > PROSE_WIDTH ? break_in(at) : NULL;
        size_t length = space ? (size_t)(space - at) : strlen(at);

        cg_page_row(page, label);
        cg_text_append(page->text, at, length);
        at += length + (space != NULL);
    }
    cg_text_free(&clean);
}

/* `node` is the backward node that did the work, or NULL. */
static void add_frame(struct cg_page *page, const char *label, const cJSON *frame, const char *node)
{
    if (!frame)
        return;
    cg_page_row(page, label);
    cg_frame_describe(page->text, frame, page->folder);
    if (node) {
        cg_text_printf(page->text, ", by ");
        cg_signature_short(page->text, strcmp(node, "PyNode") ? node : "a Python Function",
                           KERNEL_LIMIT);
    }
    cg_frame_quote(page->text, frame);
    if (!cg_json_get(frame, "file"))
        cg_text_printf(page->text, " (build with -g to see the line)");
}

static void add_own_place(struct cg_page *page, const char *label, const cJSON *holder)
{
    const char *node = cg_json_text(cg_json_get(holder, "backward"), "node");
    const char *function = node ? node : cg_json_text(cg_backward_frame(holder), "function");

    if (!function || cg_user_python_frame(holder)) {
        add_frame(page, label, cg_user_frame(holder), node);
        return;
    }
    cg_page_row(page, label);
    cg_signature_short(page->text, function, KERNEL_LIMIT);
    cg_text_printf(page->text, ", in the backward pass, which has no Python line");
}

void cg_page_place(struct cg_page *page, const char *label, const cJSON *holder)
{
    const cJSON *backward = cg_json_get(holder, "backward");
    const cJSON *caller = cg_user_python_frame(backward);

    add_frame(page, "backward of", cg_user_python_frame(cg_forward_of(holder)), NULL);
    if (caller && !cg_backward_has_own_line(holder)) {
        add_frame(page, label, caller, cg_json_text(backward, "node"));
        return;
    }
    add_own_place(page, label, holder);
    add_frame(page, "called from", caller, NULL);
}

void cg_page_place_briefly(struct cg_page *page, const char *label, const cJSON *holder)
{
    const char *node = cg_json_text(cg_json_get(holder, "backward"), "node");
    const cJSON *frame = cg_telling_frame(holder);

    if (cg_is_told_by_forward(holder))
        add_frame(page, "backward of", frame, NULL);
    else if (frame != cg_user_frame(holder))
        add_frame(page, label, frame, node);
    else
        add_own_place(page, label, holder);
}

void cg_page_where(struct cg_page *page, const char *lead, const cJSON *holder)
{
    const cJSON *frame = cg_telling_frame(holder);

    if (!frame)
        return;
    cg_text_printf(page->text, "%s%s", lead,
                   cg_is_told_by_forward(holder) ? "the backward of " : "");
    cg_frame_describe(page->text, frame, page->folder);
}

static void append_item(struct cg_page *page, const cJSON *item)
{
    if (item && item->valuestring)
        cg_text_printable(page->text, item->valuestring, WORD_LIMIT);
    else if (item)
        cg_text_printf(page->text, "%.0f", item->valuedouble);
}

void cg_page_text(struct cg_page *page, const cJSON *object, const char *key)
{
    append_item(page, cg_json_get(object, key));
}

void cg_page_outermost(struct cg_page *page, const cJSON *call)
{
    const cJSON *outermost = cg_json_first(cg_json_get(call, "inside"));

    append_item(page, outermost ? outermost : cg_json_get(call, "api"));
}

static void append_shape(struct cg_page *page, const cJSON *shape)
{
    for (const cJSON *size = cg_json_first(shape); size; size = size->next)
        cg_text_printf(page->text, "%s%.0f%s", size == shape->child ? "(" : ",", size->valuedouble,
                       size->next ? "" : ")");
}

void cg_page_work(struct cg_page *page, const cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    const char *name = cg_json_text(kernel, "name");

    if (!kernel) {
        if (cg_json_get(call, "node_type")) {
            cg_page_text(page, call, "node_type");
            cg_text_printf(page->text, " in ");
        }
        cg_page_outermost(page, call);
        return;
    }
    cg_text_printf(page->text, "kernel ");
    cg_signature_short(page->text, name ? name : "(unnamed)", KERNEL_LIMIT);
    if (cg_json_get(kernel, "grid")) {
        cg_text_printf(page->text, "<<<");
        append_shape(page, cg_json_get(kernel, "grid"));
        cg_text_printf(page->text, ",");
        append_shape(page, cg_json_get(kernel, "block"));
        cg_text_printf(page->text, ">>>");
    }
}

/* A framework's pool holds many tensors, and was made for whichever came first. */
static bool is_pool(const cJSON *allocation)
{
    static const char *const allocators[] = {"/libc10_cuda", "/cupy/cuda/memory.",
                                             "/xla_cuda_plugin"};

    /* Those that PyTorch's other allocator takes from the driver's pool are one tensor each. */
    if (cg_json_is(allocation, "kind", "stream-ordered"))
        return false;
    for (const cJSON *frame = cg_json_first(cg_json_get(allocation, "native_stack")); frame;
         frame = frame->next)
        for (size_t i = 0; cg_json_text(frame, "module") && i < CG_COUNT(allocators); i++)
            if (strstr(cg_json_text(frame, "module"), allocators[i]))
                return true;
    return false;
}

static void append_allocation(struct cg_page *page, const cJSON *buffer, double device)
{
    const cJSON *allocation = cg_json_get(buffer, "allocation");
    double size = cg_json_number(allocation, "size", 0);
    double left = cg_json_number(buffer, "bytes_to_end", 0);
    double owner = cg_json_number(allocation, "device", -1);

    if (left == size) {
        cg_text_printf(page->text, " starts");
    } else {
        cg_text_printf(page->text, " is ");
        cg_text_size(page->text, CG_MIN(left, size - left));
        cg_text_printf(page->text, left < size - left ? " from the end of" : " into");
    }
    cg_text_printf(page->text, is_pool(allocation) ? " a pool segment of " : " a block of ");
    cg_text_size(page->text, size);
    if (cg_json_is(buffer, "memory", "freed")) {
        cg_text_printf(page->text, " that was freed");
        cg_page_where(page, " at ", cg_json_get(allocation, "freed"));
        return;
    }
    if (!cg_json_is(buffer, "memory", "device")) {
        cg_text_printf(page->text, ", ");
        cg_page_text(page, buffer, "memory");
    } else if (owner >= 0 && device >= 0 && owner != device) {
        cg_text_printf(page->text, " on GPU %.0f, not this one", owner);
    }
    if (!is_pool(allocation))
        cg_page_where(page, ", allocated at ", allocation);
}

static const char *without_prefix(const char *attribute)
{
    static const char *const prefixes[] = {"CUDNN_ATTR_VARIANT_PACK_", "CUBLASLT_MATMUL_DESC_"};

    for (size_t i = 0; i < CG_COUNT(prefixes); i++)
        if (strncmp(attribute, prefixes[i], strlen(prefixes[i])) == 0)
            return attribute + strlen(prefixes[i]);
    return attribute;
}

static bool is_buffer(const cJSON *call, double index)
{
    for (const cJSON *buffer = cg_json_first(cg_json_get(call, "buffers")); buffer;
         buffer = buffer->next)
        if (cg_json_number(buffer, "argument", -1) == index)
            return true;
    return false;
}

void cg_page_scalars(struct cg_page *page, const cJSON *call)
{
    int shown = 0;

    for (const cJSON *param = cg_json_first(cg_json_get(cg_json_get(call, "kernel"), "params"));
         param && shown < MOST_SCALARS; param = param->next) {
        const cJSON *value = cg_json_get(param, "value");
        double index = cg_json_number(param, "index", -1);

        /* An empty functor takes one byte, which holds nothing. */
        if (!value || is_buffer(call, index) || cg_json_number(param, "size", 0) < 4)
            continue;
        if (!shown++)
            cg_page_row(page, "values");
        cg_text_printf(page->text, shown > 1 ? ", %.0f: " : "argument %.0f: ", index);
        if (value->valuestring)
            append_item(page, value);
        else
            cg_text_printf(page->text, "%.15g", value->valuedouble);
    }
}

void cg_page_buffer(struct cg_page *page, const cJSON *buffer, double device)
{
    const cJSON *argument = cg_json_get(buffer, "argument");
    const char *field = cg_json_text(buffer, "field_offset");
    char label[32] = "argument";

    if (argument && !argument->valuestring)
        snprintf(label, sizeof label, "argument %.0f", argument->valuedouble);
    cg_page_row(page, label);
    if (argument && argument->valuestring) {
        cg_text_printable(page->text, without_prefix(argument->valuestring), WORD_LIMIT);
        cg_text_printf(page->text, ": ");
    } else if (field) {
        cg_text_printf(page->text, "at byte %lu: ", strtoul(field, NULL, 16));
    }
    cg_page_text(page, buffer, "address");
    if (cg_json_get(buffer, "allocation"))
        append_allocation(page, buffer, device);
    else if (cg_json_is(buffer, "memory", "null"))
        cg_text_printf(page->text, " is a null pointer");
    else if (cg_json_is(buffer, "memory", "host"))
        cg_text_printf(page->text, " is ordinary host memory");
    else if (cg_json_is(buffer, "memory", "unmapped"))
        cg_text_printf(page->text, " is not mapped: nothing in this process is there");
    else
        cg_text_printf(page->text, " is in no allocation that cudaguard saw");
}
