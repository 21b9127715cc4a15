#include "explain/cause/cause_rows.h"

#include <math.h>
#include <string.h>

#include "explain/cause/address.h"
#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/event.h"
#include "explain/describe/page.h"
#include "explain/describe/tensor.h"
#include "explain/writer/writer.h"

#define MOST_MORE_VALUES 3
#define MOST_NULLS 3

bool cg_cause_is_freed_argument(const cJSON *culprit)
{
    const cJSON *address = cg_json_get(cg_json_get(culprit, "cause"), "address");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));

    return cg_json_is(address, "place", "argument") &&
           cg_buffer_is_dangling(cg_argument_buffer(address, call));
}

bool cg_cause_mentions(const cJSON *culprit, const cJSON *buffer)
{
    const cJSON *cause = cg_json_get(culprit, "cause");
    const cJSON *value = cg_json_get(cause, "value");

    if (cg_json_get(value, "items") && cg_buffer_is_only_in_pool(buffer))
        return false;
    if (cg_json_is(cg_json_get(cause, "address"), "place", "null"))
        return cg_json_is(buffer, "memory", "null");
    return cg_argument_is(cg_json_get(cause, "address"), buffer) || cg_argument_is(value, buffer) ||
           cg_argument_is(cg_json_get(value, "table"), buffer);
}

static const char *certainty_of(const cJSON *value)
{
    return cg_json_is_true(value, "confirmed") ? "confirmed by replay"
           : cg_json_is_true(value, "refuted") ? "doubtful: a replay faults without it too"
           : cg_json_is_true(value, "proven")  ? "proven"
                                               : "inferred";
}

/* Only a page is known, so the distance is a range of that width. */
static void append_distance(struct cg_page *page, double distance, uint64_t span)
{
    if (span > 1 && distance < 64 * (double)span) {
        cg_text_printf(page->text, "%.0f to %.0f KiB", (double)(uint64_t)(fabs(distance) / 1024),
                       (double)(uint64_t)((fabs(distance) + (double)span + 1023) / 1024));
    } else {
        cg_text_printf(page->text, span > 1 ? "about " : "");
        cg_text_size(page->text, distance);
    }
}

static void append_outside(struct cg_page *page, const cJSON *address, const cJSON *call,
                           uint64_t start, uint64_t span)
{
    const cJSON *buffer = cg_argument_buffer(address, call);
    const cJSON *tensor = cg_json_get(buffer, "tensor");
    const cJSON *owner = cg_buffer_owner(buffer);
    bool is_nearest = cg_json_is(address, "basis", "nearest");
    bool is_past = cg_json_is(address, "place", "past-end");
    /* The end of a pool says nothing of the array, whose start at least is known. */
    bool is_pool = cg_buffer_is_only_in_pool(buffer);
    uint64_t first = cg_json_word(is_pool ? buffer : tensor, "address");
    uint64_t end = first + cg_json_word(tensor, "bytes");
    uint64_t gap = start >= end ? start - end : start + span < first ? first - start - span : 0;

    /* The trace's distance is from the block or the pool around the tensor. */
    append_distance(page, (double)(tensor || is_pool ? gap : cg_json_word(address, "distance")),
                    span);
    cg_text_printf(page->text, !is_past  ? " before the start of "
                               : is_pool ? " past the start of "
                                         : " past the end of ");
    cg_page_argument(page, address, call);
    if (tensor) {
        cg_text_printf(page->text, ", ");
        cg_page_tensor_type(page, tensor);
        cg_text_printf(page->text, is_nearest ? " (the nearest)" : "");
    } else if (is_pool) {
        cg_text_printf(page->text, " (%sof unknown size)", is_nearest ? "the nearest, " : "");
    } else {
        cg_text_printf(page->text, " (");
        cg_text_size(page->text, cg_json_number(owner, "size", 0));
        cg_text_printf(page->text, is_nearest ? ", the nearest)" : ")");
    }
}

static void append_owner(struct cg_page *page, const char *memory, const cJSON *allocation,
                         const cJSON *call)
{
    if (strcmp(memory, "freed") == 0) {
        cg_text_printf(page->text, "a block that was freed");
        cg_page_where(page, " at ", cg_json_get(allocation, "freed"));
    } else if (allocation) {
        double device = cg_json_number(allocation, "device", -1);

        if (device >= 0 && call && device != cg_json_number(call, "device", device))
            cg_text_printf(page->text, "memory of GPU %.0f", device);
        else
            cg_text_printf(page->text, "a block that does not allow it");
        cg_page_where(page, ", allocated at ", allocation);
    } else {
        cg_text_printf(page->text, strcmp(memory, "host") == 0   ? "ordinary host memory"
                                   : strcmp(memory, "null") == 0 ? "nothing: it is NULL"
                                                                 : "unmapped memory");
    }
}

/* The pool gave the memory back later, on a line that is not to blame. */
static void append_freed_tensor(struct cg_page *page, const cJSON *buffer)
{
    const cJSON *block = cg_json_get(buffer, "block");

    if (cg_buffer_parameter(buffer)) {
        cg_page_name(page, cg_buffer_parameter(buffer));
        cg_text_printf(page->text, ", ");
    }
    cg_text_printf(page->text, "a tensor that was freed");
    cg_page_where(page, " at ", cg_json_get(block, "freed"));
    cg_page_where(page, ", allocated at ", block);
}

/* None of them is known to be the one that was followed. */
static void append_nulls(struct cg_page *page, const cJSON *call)
{
    int count = 0;

    CG_JSON_EACH (buffer, cg_telling_buffers(call)) {
        if (!cg_json_is(buffer, "memory", "null") || count++ >= MOST_NULLS)
            continue;
        cg_text_printf(page->text, count > 1 ? " or " : ", perhaps through ");
        cg_page_argument(page, buffer, call);
    }
    if (count > MOST_NULLS)
        cg_text_printf(page->text, " or %d more", count - MOST_NULLS);
    if (count)
        cg_text_printf(page->text, count > 1 ? ", which are NULL" : ", which is NULL");
}

static void add_address(struct cg_page *page, const cJSON *error, const cJSON *address,
                        const cJSON *call)
{
    const cJSON *buffer = cg_argument_buffer(address, call);
    uint64_t start, span;

    cg_fault_range(error, &start, &span);
    cg_page_add(page, CG_KEY, "why");
    cg_text_printf(page->text, "%s fell ", cg_faulting_access(error));
    if (cg_json_get(address, "distance")) {
        append_outside(page, address, call, start, span);
    } else if (cg_json_is(address, "place", "argument") &&
               cg_json_get(cg_json_get(buffer, "block"), "dangling")) {
        cg_text_printf(page->text, "in ");
        append_freed_tensor(page, buffer);
        return;
    } else if (cg_json_is(address, "place", "argument")) {
        cg_text_printf(page->text, "in ");
        cg_page_argument(page, address, call);
        cg_text_printf(page->text, ", which points to ");
        append_owner(page, cg_json_words(buffer, "memory"), cg_json_get(buffer, "allocation"),
                     call);
    } else if (cg_json_is(address, "place", "null")) {
        cg_text_printf(page->text, "near NULL");
        append_nulls(page, call);
    } else {
        cg_text_printf(page->text, "in ");
        append_owner(page, cg_json_words(address, "place"), cg_json_get(address, "allocation"),
                     call);
    }
    if (!cg_json_get(buffer, "tensor") && !cg_json_get(buffer, "parameter"))
        cg_text_printf(page->text, span > 1 ? "  (page 0x%lx)" : "  (address 0x%lx)", start);
    if (cg_json_is(address, "basis", "wrapped"))
        cg_page_prose(page, "likely",
                      "an offset wrapped round at 32 bits: widen the index to 64 bits before "
                      "multiplying by the stride");
}

/* "has 64 rows", of a dimension that the tensor has. */
static void append_extent(struct cg_page *page, const cJSON *tensor, int dimension)
{
    const cJSON *shape = cg_json_get(tensor, "shape");
    const cJSON *size = cg_json_at(shape, (uint64_t)dimension);
    double count = size ? size->valuedouble : 0;

    cg_text_printf(page->text, " has %.0f ", count);
    if (dimension)
        cg_text_printf(page->text, "%s in dimension %d", count == 1 ? "entry" : "entries",
                       dimension);
    else
        cg_text_printf(page->text, "%s%s", cg_json_length(shape) > 1 ? "row" : "element",
                       count == 1 ? "" : "s");
}

static void append_equals(struct cg_page *page, const cJSON *value, const cJSON *call)
{
    CG_JSON_EACH (param, cg_json_get(cg_json_get(call, "kernel"), "params")) {
        if (!cg_param_equals_scalar(param, value) || cg_json_get(value, "on_line"))
            continue;
        cg_text_printf(page->text, " or ");
        cg_page_parameter(page, param);
    }
}

static void add_lead(struct cg_page *page, const cJSON *cause, const cJSON *call)
{
    const cJSON *value = cg_json_get(cause, "value");
    const cJSON *address = cg_json_get(cause, "address");
    const cJSON *item = cg_json_first(cg_json_get(value, "items"));
    const cJSON *number = item ? cg_json_get(item, "value") : cg_json_get(value, "scalar");
    const char *name = cg_argument_name(value, call, cg_json_get(value, "tensor"));
    const cJSON *base = cg_json_get(cg_argument_buffer(address, call), "tensor");
    bool is_count = cg_json_is(value, "subject", "count");
    int dimension = cg_tensor_dimension_of_step(base, cg_json_word(value, "step"));

    cg_page_add(page, CG_KEY, "bad value");
    if (item && name) {
        cg_page_name(page, name);
        cg_page_subscripts(page, cg_subscripts_of(item));
    } else if (item) {
        cg_page_text(page, value, "type");
        cg_text_printf(page->text, " element ");
        cg_page_subscripts(page, cg_subscripts_of(item));
        cg_text_printf(page->text, " of ");
    }
    if (!item || !name)
        cg_page_argument(page, value, call);
    append_equals(page, value, call);
    if (number) {
        cg_text_printf(page->text, " is ");
        cg_page_element(page, number);
        cg_text_printf(page->text, ", which");
    }
    if (cg_json_get(value, "step"))
        cg_text_printf(page->text,
                       is_count ? " as a count of %lu-byte elements" : " at %lu bytes a step",
                       cg_json_word(value, "step"));
    cg_text_printf(page->text, is_count                                  ? " reaches there"
                               : cg_json_is(value, "subject", "pointer") ? " points there"
                                                                         : " leads there");
    if (dimension >= 0 && !is_count && !cg_json_is(address, "basis", "wrapped")) {
        cg_text_printf(page->text, "; ");
        cg_page_argument(page, address, call);
        append_extent(page, base, dimension);
    }
    cg_text_printf(page->text, "  (%s)", certainty_of(value));
}

/* A kernel does not know that its indices are token ids, but the functions that launched it do. */
static const char *subject_of(const cJSON *value, const cJSON *call)
{
    const cJSON *holder = cg_maker_of(call);
    const char *kernel = cg_json_words(cg_json_get(call, "kernel"), "name");
    bool has_ids = strstr(kernel, "_embedding");
    bool has_labels = strstr(kernel, "_nll_loss");

    /* A fused kernel's name has all of its operations. */
    if (!cg_json_is(value, "subject", "index") || cg_json_get(holder, "compiled_from"))
        return cg_json_words(value, "subject");
    CG_JSON_EACH (frame, cg_json_get(holder, "native_stack")) {
        has_ids |= strstr(cg_json_words(frame, "function"), "at::native::embedding") != NULL;
        has_labels |= strstr(cg_json_words(frame, "function"), "at::native::one_hot") != NULL;
    }
    return has_ids == has_labels ? "index" : has_ids ? "id" : "label";
}

static void append_rule(struct cg_page *page, const cJSON *value, const char *subject)
{
    const char *verb = cg_json_is_true(value, "computed") ? " gives an index" : " is";
    double bound = cg_json_number(value, "bound", 0);

    if (strcmp(subject, "id") == 0)
        cg_text_printf(page->text, "%s out of range for a table of %.0f row%s", verb, bound,
                       bound == 1 ? "" : "s");
    else if (strcmp(subject, "label") == 0)
        cg_text_printf(page->text, "%s out of range for %.0f class%s", verb, bound,
                       bound == 1 ? "" : "es");
    else if (strcmp(subject, "index") == 0)
        cg_text_printf(page->text, "%s out of range for a dimension of size %.0f", verb, bound);
    else if (cg_json_get(value, "previous"))
        cg_text_printf(page->text, " is below the %.0f before it: one of the two is wrong",
                       cg_json_number(value, "previous", 0));
    else if (strcmp(subject, "bag-offset") == 0)
        cg_text_printf(page->text, " is out of order: offsets may not fall, nor pass the %.0f ids",
                       cg_json_number(value, "ids", 0));
    else if (strcmp(subject, "unit-interval") == 0)
        cg_text_printf(page->text, " is not between 0 and 1, as a probability must be");
    else
        cg_text_printf(page->text, strcmp(subject, "probability") == 0
                                       ? " cannot be used for sampling"
                                       : " fails the check");
}

static void append_item(struct cg_page *page, const cJSON *item)
{
    if (cg_json_get(item, "value")) {
        cg_page_element(page, cg_json_get(item, "value"));
        cg_text_printf(page->text, " ");
    }
    cg_text_printf(page->text, "at ");
    cg_page_subscripts(page, cg_subscripts_of(item));
}

/* 0 for a tensor without a name. */
static int named_rank(const cJSON *holder)
{
    const cJSON *tensor = cg_json_get(holder, "tensor");

    return cg_json_text(tensor, "name") ? 1 + (cg_json_length(cg_json_get(tensor, "shape")) > 1)
                                        : 0;
}

/*
 * What has the bad element's `tensor` and `index`, with a name: the value, or the step that a
 * nameless or flattened one was copied from. NULL if there is neither.
 */
static const cJSON *named_holder(const cJSON *cause)
{
    const cJSON *holder = cg_json_get(cause, "value");
    const cJSON *step = cg_json_get(cause, "writer");

    CG_JSON_EACH (source, cg_json_get(cg_json_get(cause, "writer"), "trail")) {
        if (!cg_json_is(step, "action", "copy") || cg_json_get(source, "skipped"))
            break;
        holder = named_rank(source) > named_rank(holder) ? source : holder;
        step = source;
    }
    return named_rank(holder) ? holder : NULL;
}

/* As "ids[2, 17] is 1001, but embed.weight has 1000 rows", with as many names as are known. */
static void append_breach(struct cg_page *page, const cJSON *value, const cJSON *holder,
                          const cJSON *call)
{
    const char *subject = subject_of(value, call);
    const cJSON *first = cg_json_first(cg_json_get(value, "items"));
    const cJSON *subscripts = cg_subscripts_of(holder == value ? first : holder);
    const cJSON *number = holder ? cg_json_get(first, "value") : NULL;
    const cJSON *table =
        cg_json_get(cg_argument_buffer(cg_json_get(value, "table"), call), "tensor");
    int dimension = cg_tensor_dimension_of_size(table, cg_json_word(value, "bound"));
    bool is_computed = cg_json_get(value, "computed");
    bool has_noun = cg_json_get(value, "bound") || strcmp(subject, "probability") == 0;

    if (holder) {
        cg_page_name(page, cg_json_text(cg_json_get(holder, "tensor"), "name"));
        /* A tensor without dimensions takes no subscripts. */
        if (cg_json_first(subscripts))
            cg_page_subscripts(page, subscripts);
    } else {
        cg_text_printable(page->text,
                          has_noun                    ? subject
                          : cg_json_get(value, "ids") ? "offset"
                                                      : "value",
                          16);
        cg_text_printf(page->text, " ");
        append_item(page, first);
    }
    if (number) {
        cg_text_printf(page->text, " is ");
        cg_page_element(page, number);
    }
    if (!cg_json_text(table, "name") || dimension < 0 || strcmp(subject, "label") == 0) {
        cg_text_printf(page->text, number ? ", which" : "");
        append_rule(page, value, subject);
        return;
    }
    if (number && !is_computed)
        cg_text_printf(page->text, ", but ");
    else
        cg_text_printf(page->text, "%s %s out of range: ", number ? ", which" : "",
                       is_computed ? "gives an index" : "is");
    cg_page_name(page, cg_json_text(table, "name"));
    append_extent(page, table, dimension);
}

static void add_checked(struct cg_page *page, const cJSON *cause, const cJSON *call)
{
    const cJSON *value = cg_json_get(cause, "value");
    const cJSON *holder = named_holder(cause);
    /* The other positions are the copy's, and would be taken for the original's. */
    bool is_copy = holder && holder != value;
    const cJSON *first = cg_json_first(cg_json_get(value, "items"));
    const cJSON *position = cg_json_get(first, "position");
    const cJSON *index = cg_json_get(first, "index");
    /* The kernel's rows are the tensor's only if that has two dimensions too. */
    const cJSON *row = !index || cg_json_length(index) == 2 ? cg_json_first(position) : NULL;
    int more = 0;

    cg_page_add(page, CG_KEY, "why");
    append_breach(page, value, holder, call);
    if (cg_json_get(value, "ignored"))
        cg_text_printf(page->text, ", and ignore_index is %.0f",
                       cg_json_number(value, "ignored", 0));
    if (cg_json_is_true(value, "whole_row") && row && !is_copy)
        cg_text_printf(page->text, ", nor can the rest of row %.0f", row->valuedouble);
    cg_text_printf(page->text, cg_json_get(value, "total") ? "  (%.0f" : "  (at least %.0f",
                   cg_json_number(value, "count", 0));
    if (cg_json_get(value, "total"))
        cg_text_printf(page->text, " of %s%.0f", cg_json_is_true(value, "cut") ? "the first " : "",
                       cg_json_number(value, "total", 0));
    cg_text_printf(page->text, " value%s; %s)",
                   cg_json_number(value, "total", cg_json_number(value, "count", 0)) == 1 ? ""
                                                                                          : "s",
                   certainty_of(value));
    for (const cJSON *item = first ? first->next : NULL; item && more < MOST_MORE_VALUES;
         item = item->next) {
        if (!more++)
            cg_page_row(page, "also");
        cg_text_printf(page->text, more > 1 ? ", " : "");
        if (is_copy && cg_json_get(item, "value"))
            cg_page_element(page, cg_json_get(item, "value"));
        else
            append_item(page, item);
    }
}

/* As "the repeats in counts". `instead` stands for a sum that the trace may not hold. */
static void add_sum(struct cg_page *page, const cJSON *value, const cJSON *call,
                    const char *subject, const char *verb, const char *instead)
{
    const cJSON *tensor = cg_json_get(cg_argument_buffer(value, call), "tensor");

    cg_page_add(page, CG_KEY, "why");
    cg_text_printf(page->text, "%s", subject);
    if (cg_json_text(tensor, "name")) {
        cg_text_printf(page->text, " in ");
        cg_page_name(page, cg_json_text(tensor, "name"));
    }
    cg_text_printf(page->text, " %s ", verb);
    if (cg_json_get(value, "sum"))
        cg_page_element(page, cg_json_get(value, "sum"));
    else
        cg_text_printf(page->text, "%s", instead);
}

static void add_mask(struct cg_page *page, const cJSON *value, const cJSON *call)
{
    add_sum(page, value, call, "the mask", "selects", "more");
    cg_text_printf(page->text, " elements, but the source has only %.0f  (%s)",
                   cg_json_number(value, "expected", 0), certainty_of(value));
}

static void add_repeats(struct cg_page *page, const cJSON *value, const cJSON *call)
{
    add_sum(page, value, call, "the repeats", "add up to", "another number");
    cg_text_printf(page->text, ", but output_size is %.0f  (%s)",
                   cg_json_number(value, "expected", 0), certainty_of(value));
}

/* Whatever the value looks like, it is then only another tensor's data. */
static bool add_stale(struct cg_page *page, const cJSON *value, const cJSON *call)
{
    const cJSON *buffer = cg_argument_buffer(value, call);
    const cJSON *block = cg_json_get(buffer, "block");

    if (!cg_json_get(block, "dangling") || !cg_json_get(block, "heir"))
        return false;
    cg_page_row(page, "likely");
    cg_text_printf(page->text, "the tensor that %s as ",
                   cg_capture_of(call) ? "the graph captured" : "was passed");
    cg_page_argument(page, value, call);
    cg_text_printf(page->text, " was freed");
    cg_page_where(page, " at ", cg_json_get(block, "freed"));
    cg_text_printf(page->text, ", and its memory reused: %s",
                   cg_capture_of(call) ? "update it in place, or capture again"
                                       : "keep it alive for as long as its address is used");
    return true;
}

bool cg_cause_rows(struct cg_page *page, const cJSON *event)
{
    const cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *call = cg_first_blamed(event);
    const cJSON *address = cg_cause_part(event, "address");
    const cJSON *value = cg_cause_part(event, "value");

    if (address)
        add_address(page, cg_json_get(event, "error"), address, call);
    if (cg_json_get(value, "count"))
        add_checked(page, cg_json_get(culprit, "cause"), call);
    else if (cg_json_is(value, "subject", "mask"))
        add_mask(page, value, call);
    else if (cg_json_is(value, "subject", "repeats"))
        add_repeats(page, value, call);
    else if (value)
        add_lead(page, cg_json_get(culprit, "cause"), call);
    if (!add_stale(page, value, call))
        cg_page_prose(page, "likely", cg_json_words(cg_json_get(value, "story"), "message"));
    cg_writer_rows(page, cg_cause_part(event, "writer"));
    return address || value;
}

void cg_cause_stopped_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *cause = cg_json_get(cg_json_get(event, "culprit"), "cause");

    if (cg_json_is(cause, "stopped", "time")) {
        cg_page_row(page, "not known");
        cg_text_printf(page->text, "what the rest of the buffers hold: reading stopped after %d s",
                       CG_READING_SECONDS);
    }
    if (cg_json_get(cg_json_get(event, "culprit"), "unnamed")) {
        cg_page_row(page, "not known");
        page->last->worth = CG_USEFUL;
        cg_text_printf(page->text, "the tensors' names: %s",
                       cg_json_is(cg_json_get(event, "culprit"), "unnamed", "busy")
                           ? "Python did not answer in time"
                           : "Python's objects could not be read");
    }
}
