#include "explain/cause_rows.h"

#include <math.h>
#include <string.h>

#include "explain/address.h"
#include "explain/blamed.h"
#include "explain/buffer_row.h"
#include "explain/page.h"
#include "explain/user_line.h"
#include "explain/writer.h"

#define MOST_MORE_VALUES 3

static bool names_buffer(const cJSON *part, const cJSON *buffer)
{
    return cg_json_get(part, "argument") && !cg_json_get(part, "scalar") &&
           cg_json_word(part, "argument") == cg_json_word(buffer, "argument") &&
           strcmp(cg_json_words(part, "argument"), cg_json_words(buffer, "argument")) == 0 &&
           strcmp(cg_json_words(part, "field_offset"), cg_json_words(buffer, "field_offset")) == 0;
}

bool cg_cause_mentions(const cJSON *culprit, const cJSON *buffer)
{
    const cJSON *cause = cg_json_get(culprit, "cause");

    return names_buffer(cg_json_get(cause, "address"), buffer) ||
           names_buffer(cg_json_get(cause, "value"), buffer);
}

static const cJSON *buffer_of(const cJSON *part, const cJSON *call)
{
    CG_JSON_EACH (buffer, cg_telling_buffers(call))
        if (names_buffer(part, buffer))
            return buffer;
    return NULL;
}

static void append_argument(struct cg_page *page, const cJSON *part)
{
    cg_text_printf(page->text, cg_json_text(part, "argument") ? "" : "argument ");
    cg_page_text(page, part, "argument");
    if (cg_json_get(part, "field_offset"))
        cg_text_printf(page->text, "'s pointer at byte %lu", cg_json_word(part, "field_offset"));
}

static void append_value(struct cg_page *page, const cJSON *value)
{
    if (!value->valuestring)
        cg_text_printf(page->text, "%.15g", value->valuedouble);
    else
        cg_text_printable(page->text,
                          strcmp(value->valuestring, "nan") ? value->valuestring : "NaN", 24);
}

static void append_position(struct cg_page *page, const cJSON *item)
{
    const cJSON *position = cg_json_get(item, "position");

    CG_JSON_EACH (index, position)
        cg_text_printf(page->text, "%s%.0f", index == position->child ? "[" : ", ",
                       index->valuedouble);
    cg_text_printf(page->text, "]");
}

/* Only a page is known, so the distance is a range of that width. */
static void append_distance(struct cg_page *page, const cJSON *address, uint64_t span)
{
    double distance =
        cg_json_number(address, "distance", (double)cg_json_word(address, "distance"));

    if (span > 1 && distance < 64 * (double)span) {
        cg_text_printf(page->text, "%.0f to %.0f KiB", (double)(uint64_t)(fabs(distance) / 1024),
                       (double)(uint64_t)((fabs(distance) + (double)span + 1023) / 1024));
    } else {
        cg_text_printf(page->text, span > 1 ? "about " : "");
        cg_text_size(page->text, distance);
    }
}

static void append_outside(struct cg_page *page, const cJSON *address, const cJSON *buffer,
                           uint64_t span)
{
    const cJSON *owner = cg_buffer_owner(buffer);

    append_distance(page, address, span);
    cg_text_printf(page->text, cg_json_is(address, "place", "past-end") ? " past the end of "
                                                                        : " before the start of ");
    if (!cg_json_get(buffer, "block") && cg_is_pool_segment(owner)) {
        cg_text_printf(page->text, "the pool that holds ");
        append_argument(page, address);
    } else {
        append_argument(page, address);
        cg_text_printf(page->text, " (");
        cg_text_size(page->text, cg_json_number(owner, "size", 0));
        cg_text_printf(page->text,
                       cg_json_is(address, "basis", "nearest") ? ", the nearest)" : ")");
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

static void add_address(struct cg_page *page, const cJSON *error, const cJSON *address,
                        const cJSON *call)
{
    const cJSON *buffer = buffer_of(address, call);
    const cJSON *access = cg_json_get(error, "access");
    uint64_t start, span;

    cg_fault_range(error, &start, &span);
    cg_page_add(page, CG_KEY, "why");
    cg_text_printf(page->text, "%s fell ",
                   access ? cg_an_access(access, "kind")
                          : cg_an_access(cg_json_get(error, "exception"), "operation"));
    if (cg_json_get(address, "distance")) {
        append_outside(page, address, buffer, span);
    } else if (cg_json_is(address, "place", "argument")) {
        cg_text_printf(page->text, "in ");
        append_argument(page, address);
        cg_text_printf(page->text, ", which points to ");
        append_owner(page, cg_json_words(buffer, "memory"), cg_json_get(buffer, "allocation"),
                     call);
    } else if (cg_json_is(address, "place", "null")) {
        cg_text_printf(page->text, "near NULL");
    } else {
        cg_text_printf(page->text, "in ");
        append_owner(page, cg_json_words(address, "place"), cg_json_get(address, "allocation"),
                     call);
    }
    cg_text_printf(page->text, span > 1 ? "  (page 0x%lx)" : "  (address 0x%lx)", start);
    if (cg_json_is(address, "basis", "wrapped"))
        cg_page_prose(page, "likely",
                      "an offset wrapped round at 32 bits: widen the index to 64 bits before "
                      "multiplying by the stride");
}

static void add_lead(struct cg_page *page, const cJSON *value)
{
    const cJSON *item = cg_json_first(cg_json_get(value, "items"));
    const cJSON *number = item ? cg_json_get(item, "value") : cg_json_get(value, "scalar");

    cg_page_add(page, CG_KEY, "bad value");
    if (item) {
        cg_page_text(page, value, "type");
        cg_text_printf(page->text, " element ");
        append_position(page, item);
        cg_text_printf(page->text, " of ");
    }
    append_argument(page, value);
    if (number) {
        cg_text_printf(page->text, " is ");
        append_value(page, number);
        cg_text_printf(page->text, ", which");
    }
    if (cg_json_get(value, "step")) {
        cg_text_printf(page->text,
                       cg_json_is(value, "subject", "count") ? " as a count of %lu-byte elements"
                                                             : " at %lu bytes a step",
                       cg_json_word(value, "step"));
    }
    cg_text_printf(page->text, cg_json_is(value, "subject", "count")     ? " reaches there"
                               : cg_json_is(value, "subject", "pointer") ? " points there"
                                                                         : " leads there");
    cg_text_printf(page->text, "  (inferred)");
}

/* A kernel does not know that its indices are token ids, but the functions that launched it do. */
static const char *subject_of(const cJSON *value, const cJSON *call)
{
    const cJSON *holder = cg_maker_of(call);
    const char *kernel = cg_json_words(cg_json_get(call, "kernel"), "name");
    bool has_ids = strstr(kernel, "_embedding");
    bool has_labels = strstr(kernel, "_nll_loss");

    if (!cg_json_is(value, "subject", "index"))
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
        cg_text_printf(page->text, "%s out of range for a table of %.0f rows", verb, bound);
    else if (strcmp(subject, "label") == 0)
        cg_text_printf(page->text, "%s out of range for %.0f classes", verb, bound);
    else if (strcmp(subject, "index") == 0)
        cg_text_printf(page->text, "%s out of range for a dimension of size %.0f", verb, bound);
    else if (strcmp(subject, "unit-interval") == 0)
        cg_text_printf(page->text, " is not between 0 and 1, as binary cross entropy needs");
    else
        cg_text_printf(page->text, strcmp(subject, "probability") == 0
                                       ? " cannot be used for sampling"
                                       : " fails the check");
    if (cg_json_get(value, "ignored"))
        cg_text_printf(page->text, ", and ignore_index is %.0f",
                       cg_json_number(value, "ignored", 0));
}

static void append_item(struct cg_page *page, const cJSON *item)
{
    if (cg_json_get(item, "value")) {
        append_value(page, cg_json_get(item, "value"));
        cg_text_printf(page->text, " ");
    }
    cg_text_printf(page->text, "at ");
    append_position(page, item);
}

static void add_checked(struct cg_page *page, const cJSON *value, const cJSON *call)
{
    const char *subject = subject_of(value, call);
    const cJSON *first = cg_json_first(cg_json_get(value, "items"));
    const cJSON *row = cg_json_first(cg_json_get(first, "position"));
    int more = 0;

    cg_page_add(page, CG_KEY, "why");
    cg_text_printable(
        page->text,
        cg_json_get(value, "bound") || strcmp(subject, "probability") == 0 ? subject : "value", 16);
    cg_text_printf(page->text, " ");
    append_item(page, first);
    append_rule(page, value, subject);
    if (cg_json_is_true(value, "whole_row") && row)
        cg_text_printf(page->text, ", nor can the rest of row %.0f", row->valuedouble);
    cg_text_printf(page->text, cg_json_get(value, "total") ? "  (%.0f" : "  (at least %.0f",
                   cg_json_number(value, "count", 0));
    if (cg_json_get(value, "total"))
        cg_text_printf(page->text, " of %s%.0f", cg_json_is_true(value, "cut") ? "the first " : "",
                       cg_json_number(value, "total", 0));
    cg_text_printf(page->text, " value%s; %s)",
                   cg_json_number(value, "total", cg_json_number(value, "count", 0)) == 1 ? ""
                                                                                          : "s",
                   cg_json_is_true(value, "proven") ? "proven" : "inferred");
    for (const cJSON *item = first ? first->next : NULL; item && more < MOST_MORE_VALUES;
         item = item->next) {
        if (!more++)
            cg_page_row(page, "also");
        cg_text_printf(page->text, more > 1 ? ", " : "");
        append_item(page, item);
    }
}

bool cg_cause_rows(struct cg_page *page, const cJSON *event)
{
    const cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    const cJSON *address = cg_json_get(cg_json_get(culprit, "cause"), "address");
    const cJSON *value = cg_json_get(cg_json_get(culprit, "cause"), "value");

    if (address)
        add_address(page, cg_json_get(event, "error"), address, call);
    if (cg_json_get(value, "count"))
        add_checked(page, value, call);
    else if (value)
        add_lead(page, value);
    cg_page_prose(page, "likely", cg_json_words(cg_json_get(value, "story"), "message"));
    cg_writer_rows(page, cg_json_get(cg_json_get(culprit, "cause"), "writer"));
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
}
