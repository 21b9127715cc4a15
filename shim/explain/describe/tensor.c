#include "explain/describe/tensor.h"

#include <string.h>

#include "explain/memory/bad_value.h"

#define DTYPE_LIMIT 24
#define NAME_LIMIT 80
#define ELEMENT_LIMIT 24

bool cg_tensor_spans(const cJSON *tensor, uint64_t address)
{
    return address - cg_json_word(tensor, "address") < cg_json_word(tensor, "bytes");
}

static int read_dims(struct cg_dim dims[CG_MOST_DIMS], const cJSON *tensor)
{
    const cJSON *stride = cg_json_first(cg_json_get(tensor, "strides"));
    int count = 0;

    CG_JSON_EACH (size, cg_json_get(tensor, "shape")) {
        if (!stride || count == CG_MOST_DIMS || size->valuedouble < 0 || stride->valuedouble < 0)
            return -1;
        dims[count++] = (struct cg_dim){(uint64_t)size->valuedouble, (uint64_t)stride->valuedouble};
        stride = stride->next;
    }
    return count;
}

/* Of the dimensions that move through memory; -1 if none is left. */
static int widest(const struct cg_dim *dims, int count)
{
    int found = -1;

    for (int i = 0; i < count; i++)
        if (dims[i].size > 1 && dims[i].stride &&
            (found < 0 || dims[i].stride > dims[found].stride))
            found = i;
    return found;
}

cJSON *cg_tensor_index(const cJSON *tensor, uint64_t address)
{
    struct cg_dim dims[CG_MOST_DIMS];
    uint64_t index[CG_MOST_DIMS] = {0};
    uint64_t size = cg_json_word(tensor, "element_size");
    uint64_t rest = address - cg_json_word(tensor, "address");
    int count = read_dims(dims, tensor);

    if (!cg_tensor_spans(tensor, address) || !size || count < 0)
        return NULL;
    for (int at; (at = widest(dims, count)) >= 0; dims[at].stride = 0) {
        index[at] = CG_MIN(rest / size / dims[at].stride, dims[at].size - 1);
        rest -= index[at] * dims[at].stride * size;
    }

    cJSON *list = rest ? NULL : cg_json_array();
    for (int i = 0; i < count; i++)
        cg_json_push(list, cg_json_unsigned(index[i]));
    return list;
}

const cJSON *cg_subscripts_of(const cJSON *item)
{
    return cg_json_get(item, cg_json_get(item, "index") ? "index" : "position");
}

double cg_tensor_count(const cJSON *tensor)
{
    double count = 1;

    CG_JSON_EACH (size, cg_json_get(tensor, "shape"))
        count *= size->valuedouble;
    return count;
}

bool cg_tensor_is_contiguous(const cJSON *tensor)
{
    struct cg_dim dims[CG_MOST_DIMS];
    uint64_t stride = 1;

    for (int i = read_dims(dims, tensor) - 1; i >= 0; stride *= dims[i--].size)
        if (dims[i].size > 1 && dims[i].stride != stride)
            return false;
    return true;
}

int cg_tensor_dimension_of_size(const cJSON *tensor, uint64_t size)
{
    struct cg_dim dims[CG_MOST_DIMS];

    for (int i = 0, count = read_dims(dims, tensor); i < count; i++)
        if (dims[i].size == size)
            return i;
    return -1;
}

int cg_tensor_dimension_of_step(const cJSON *tensor, uint64_t bytes)
{
    struct cg_dim dims[CG_MOST_DIMS];

    for (int i = 0, count = read_dims(dims, tensor); bytes && i < count; i++)
        if (dims[i].size > 1 && dims[i].stride * cg_json_word(tensor, "element_size") == bytes)
            return i;
    return -1;
}

void cg_page_name(struct cg_page *page, const char *name)
{
    size_t length = strlen(name);
    const char *tail = length > NAME_LIMIT ? strchr(name + length - NAME_LIMIT, '.') : NULL;

    cg_text_printf(page->text, tail ? ".." : "");
    cg_text_printable(page->text, tail ? tail : name, NAME_LIMIT);
}

void cg_page_element(struct cg_page *page, const cJSON *value)
{
    const char *text = value->valuestring;

    if (text)
        cg_text_printable(page->text, strcmp(text, "nan") ? text : "NaN", ELEMENT_LIMIT);
    else
        cg_text_printf(page->text, "%.15g", value->valuedouble);
}

void cg_page_subscripts(struct cg_page *page, const cJSON *numbers)
{
    int shown = 0;

    cg_text_printf(page->text, "[");
    CG_JSON_EACH (number, numbers)
        if (shown++ < CG_MOST_DIMS)
            cg_text_printf(page->text, "%s%.0f", shown > 1 ? ", " : "", number->valuedouble);
    cg_text_printf(page->text, "]");
}

void cg_page_tensor_type(struct cg_page *page, const cJSON *tensor)
{
    cg_text_printable(page->text, cg_json_words(tensor, "dtype"), DTYPE_LIMIT);
    cg_page_subscripts(page, cg_json_get(tensor, "shape"));
}

void cg_page_tensor(struct cg_page *page, const cJSON *tensor)
{
    if (cg_json_text(tensor, "name")) {
        cg_page_name(page, cg_json_text(tensor, "name"));
        cg_text_printf(page->text, ", ");
    }
    cg_page_tensor_type(page, tensor);
}
