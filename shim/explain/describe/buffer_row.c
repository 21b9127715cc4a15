#include "explain/describe/buffer_row.h"

#include <stdio.h>
#include <string.h>

#include "explain/code/user_line.h"
#include "explain/describe/tensor.h"

static bool was_made_by(const cJSON *allocation, const char *module)
{
    CG_JSON_EACH (frame, cg_json_get(allocation, "native_stack"))
        if (strstr(cg_json_words(frame, "module"), module))
            return true;
    return false;
}

bool cg_is_preallocated_pool(const cJSON *allocation)
{
    return was_made_by(allocation, "/xla_cuda_plugin");
}

bool cg_is_pool_segment(const cJSON *allocation)
{
    /* Those that PyTorch's other allocator takes from the driver's pool are one tensor each. */
    return !cg_json_is(allocation, "kind", "stream-ordered") &&
           (was_made_by(allocation, "/libc10_cuda") ||
            was_made_by(allocation, "/cupy/cuda/memory.") || cg_is_preallocated_pool(allocation));
}

bool cg_buffer_is_only_in_pool(const cJSON *buffer)
{
    return !cg_json_get(buffer, "tensor") && !cg_json_get(buffer, "block") &&
           cg_is_pool_segment(cg_json_get(buffer, "allocation"));
}

bool cg_buffer_is_dangling(const cJSON *buffer)
{
    return cg_json_is(buffer, "memory", "freed") ||
           cg_json_get(cg_json_get(buffer, "block"), "dangling");
}

const cJSON *cg_buffer_owner(const cJSON *buffer)
{
    const cJSON *block = cg_json_get(buffer, "block");

    return block ? block : cg_json_get(buffer, "allocation");
}

static void append_position(struct cg_page *page, const cJSON *buffer)
{
    const cJSON *block = cg_json_get(buffer, "block");
    const cJSON *owner = cg_buffer_owner(buffer);
    double size = cg_json_number(owner, "size", 0);
    double left = cg_json_number(block ? block : buffer, "bytes_to_end", 0);

    if (left == size) {
        cg_text_printf(page->text, "starts");
    } else {
        cg_text_printf(page->text, "is ");
        cg_text_size(page->text, CG_MIN(left, size - left));
        cg_text_printf(page->text, left < size - left ? " from the end of" : " into");
    }
    cg_text_printf(page->text, block                          ? " a tensor's block of "
                               : cg_is_pool_segment(owner)    ? " a pool segment of "
                               : cg_json_get(owner, "fenced") ? " a fenced buffer of "
                                                              : " a block of ");
    /* An overrun by one element must not be lost in rounding. */
    if (cg_json_get(owner, "fenced"))
        cg_text_printf(page->text, "%.0f bytes", size);
    else
        cg_text_size(page->text, size);
}

static void append_tensor(struct cg_page *page, const cJSON *buffer)
{
    const cJSON *tensor = cg_json_get(buffer, "tensor");
    uint64_t offset = cg_json_word(buffer, "address") - cg_json_word(tensor, "address");

    cg_text_printf(page->text, cg_json_get(tensor, "inferred") ? "probably " : "");
    if (offset) {
        cg_text_size(page->text, (double)offset);
        cg_text_printf(page->text, " into ");
    }
    if (!offset && cg_json_is(tensor, "name", cg_json_words(buffer, "parameter")))
        cg_page_tensor_type(page, tensor);
    else
        cg_page_tensor(page, tensor);
    if (!cg_tensor_is_contiguous(tensor)) {
        cg_text_printf(page->text, " with strides ");
        cg_page_subscripts(page, cg_json_get(tensor, "strides"));
    }
}

static void append_allocation(struct cg_page *page, const cJSON *buffer, double device)
{
    const cJSON *block = cg_json_get(buffer, "block");
    const cJSON *owner = cg_buffer_owner(buffer);
    double home = cg_json_number(owner, "device", -1);

    (cg_json_get(buffer, "tensor") ? append_tensor : append_position)(page, buffer);
    if (cg_buffer_is_dangling(buffer)) {
        const cJSON *freed = cg_json_get(owner, "freed");

        cg_text_printf(page->text, " that was freed");
        cg_page_where(page, " at ",
                      freed ? freed : cg_json_get(cg_json_get(buffer, "allocation"), "freed"));
    } else if (!cg_json_is(buffer, "memory", "device")) {
        cg_text_printf(page->text, ", ");
        cg_page_text(page, buffer, "memory");
    } else if (home >= 0 && device >= 0 && home != device) {
        cg_text_printf(page->text, " on GPU %.0f, not this one", home);
    }
    if (block || !cg_is_pool_segment(owner))
        cg_page_where(page, ", allocated at ", owner);
    if (cg_json_get(block, "dangling"))
        cg_page_where(page, ", next given to ", cg_json_get(block, "heir"));
}

const char *cg_buffer_parameter(const cJSON *buffer)
{
    static const char *const prefixes[] = {"CUDNN_ATTR_VARIANT_PACK_", "CUBLASLT_MATMUL_DESC_"};
    const char *name = cg_json_text(buffer, "argument");

    for (size_t i = 0; name && i < CG_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name ? name : cg_json_text(buffer, "parameter");
}

void cg_page_buffer(struct cg_page *page, const cJSON *buffer, double device)
{
    const char *parameter = cg_buffer_parameter(buffer);
    char label[32] = "argument";

    if (!parameter)
        snprintf(label, sizeof label, "argument %lu", cg_json_word(buffer, "argument"));
    cg_page_row(page, label);
    if (parameter) {
        cg_page_name(page, parameter);
        cg_text_printf(page->text,
                       cg_json_get(buffer, "allocation") && !cg_json_get(buffer, "tensor") ? " "
                                                                                           : ": ");
    } else if (cg_json_get(buffer, "field_offset") && !cg_json_get(buffer, "tensor")) {
        cg_text_printf(page->text, "at byte %lu: ", cg_json_word(buffer, "field_offset"));
    }
    if (cg_json_get(buffer, "allocation")) {
        append_allocation(page, buffer, device);
        return;
    }
    cg_page_text(page, buffer, "address");
    if (cg_json_is(buffer, "memory", "null"))
        cg_text_printf(page->text, " is a null pointer");
    else if (cg_json_is(buffer, "memory", "host"))
        cg_text_printf(page->text, " is ordinary host memory");
    else if (cg_json_is(buffer, "memory", "unmapped"))
        cg_text_printf(page->text, " is not mapped: nothing in this process is there");
    else
        cg_text_printf(page->text, " is in no allocation that cudaguard saw");
}
