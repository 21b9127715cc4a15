#include "explain/cause/address.h"

#include "base/util.h"
#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"

/* Linux maps nothing down there, and a field or an element of a null pointer stays there. */
#define NEAR_NULL (4 << 20)
/* An overrun passes through what is mapped next to its buffer, before it faults. */
#define NEAR (32 << 20)
#define LATEST_CALL (UINT64_C(1) << 48)

bool cg_fault_range(const cJSON *error, uint64_t *start, uint64_t *span)
{
    const cJSON *access = cg_json_get(error, "access");
    const cJSON *exception = cg_json_get(error, "exception");
    bool is_stray =
        cg_json_is(exception, "space", "global") && !cg_json_is(exception, "kind", "misaligned");
    const cJSON *told = access ? access : is_stray ? exception : NULL;
    bool is_exact = cg_json_get(told, "address");

    *start = cg_json_word(told, is_exact ? "address" : "page");
    *span = is_exact ? 1 : CG_FAULT_PAGE;
    return is_exact || access;
}

static uint64_t start_of(const cJSON *buffer)
{
    const cJSON *owner = cg_buffer_owner(buffer);

    return cg_json_word(owner ? owner : buffer, owner ? "base" : "address");
}

static uint64_t end_of(const cJSON *buffer)
{
    return cg_json_word(buffer, "address") + cg_buffer_room(buffer);
}

/* The bytes between the buffer and the fault, at the least. */
static uint64_t gap_of(uint64_t start, uint64_t span, const cJSON *buffer)
{
    if (start >= end_of(buffer))
        return start - end_of(buffer);
    return start + span < start_of(buffer) ? start_of(buffer) - start - span : 0;
}

static bool is_stray_at(uint64_t start, uint64_t span, const cJSON *call, const cJSON *buffer)
{
    const cJSON *allocation = cg_json_get(buffer, "allocation");
    uint64_t address = cg_json_word(buffer, "address");
    uint64_t reach = allocation ? cg_json_word(buffer, "bytes_to_end") : NEAR;
    bool is_elsewhere = cg_json_number(allocation, "device", -1) >= 0 &&
                        cg_json_get(call, "device") &&
                        cg_json_word(allocation, "device") != cg_json_word(call, "device");

    return (!allocation || cg_json_is(buffer, "memory", "freed") || is_elsewhere) &&
           address < start + span && start < address + reach;
}

const cJSON *cg_address_in_stray(uint64_t start, uint64_t span, const cJSON *call)
{
    const cJSON *found = NULL;

    CG_JSON_EACH (buffer, cg_telling_buffers(call))
        if (is_stray_at(start, span, call, buffer) &&
            (!found || cg_json_word(buffer, "address") > cg_json_word(found, "address")))
            found = buffer;
    return found;
}

/* Whether the fault fits another argument as well: a second NULL, or a neighbour in the page. */
static bool has_rival(uint64_t start, uint64_t span, const cJSON *call, const cJSON *found)
{
    CG_JSON_EACH (buffer, cg_telling_buffers(call)) {
        uint64_t address = cg_json_word(buffer, "address");
        bool is_same = address == cg_json_word(found, "address");

        if (buffer != found && is_stray_at(start, span, call, buffer) &&
            cg_json_is(buffer, "memory", cg_json_words(found, "memory")) &&
            (cg_json_get(buffer, "allocation") ? !is_same && cg_json_is(buffer, "memory", "freed")
                                               : is_same || address >= start))
            return true;
    }
    return false;
}

double cg_address_remoteness(uint64_t start, uint64_t span, const cJSON *buffer)
{
    /* Offsets are seldom negative, and the next buffer often lies right behind the gap. */
    return (double)gap_of(start, span, buffer) + (start < start_of(buffer) ? NEAR : 0);
}

static const cJSON *nearest(uint64_t start, uint64_t span, const cJSON *call)
{
    const cJSON *found = NULL;

    CG_JSON_EACH (buffer, cg_telling_buffers(call))
        if (cg_json_get(buffer, "allocation") &&
            (!found || cg_address_remoteness(start, span, buffer) <
                           cg_address_remoteness(start, span, found)))
            found = buffer;
    return found;
}

const cJSON *cg_address_beside(uint64_t start, uint64_t span, const cJSON *call)
{
    const cJSON *buffer = nearest(start, span, call);

    return buffer && gap_of(start, span, buffer) < NEAR ? buffer : NULL;
}

const cJSON *cg_address_wrapped(uint64_t start, const cJSON *call)
{
    CG_JSON_EACH (buffer, cg_telling_buffers(call)) {
        uint64_t address = cg_json_word(buffer, "address");

        for (uint64_t size = 1; start < address && size <= 8; size *= 2) {
            uint64_t shift = size << 32;

            if (address - start <= shift / 2 + CG_FAULT_PAGE && start + shift < end_of(buffer) &&
                !cg_is_preallocated_pool(cg_buffer_owner(buffer)))
                return buffer;
        }
    }
    return NULL;
}

void cg_argument_set(cJSON *object, const cJSON *buffer)
{
    const char *name = cg_json_text(buffer, "argument");

    cg_json_set(object, "argument",
                name ? cg_json_string(name) : cg_json_unsigned(cg_json_word(buffer, "argument")));
    cg_json_set(object, "field_offset", cg_json_string(cg_json_text(buffer, "field_offset")));
}

static cJSON *place(const char *name, const cJSON *argument)
{
    cJSON *json = cg_json_object();

    cg_json_set(json, "place", cg_json_string(name));
    if (argument)
        cg_argument_set(json, argument);
    return json;
}

static cJSON *outside(uint64_t start, uint64_t span, const cJSON *buffer, const char *basis)
{
    cJSON *json = place(
        start + span <= cg_json_word(buffer, "address") ? "before-start" : "past-end", buffer);

    cg_json_set(json, "distance", cg_json_unsigned(gap_of(start, span, buffer)));
    cg_json_set(json, "basis", cg_json_string(basis));
    return json;
}

/* The buffer that a value leads from. Of those in one page, only the exact address tells. */
static const cJSON *base_of(const cJSON *value, const cJSON *call, uint64_t exact)
{
    const cJSON *item = cg_json_first(cg_json_get(value, "items"));
    uint64_t number = item ? cg_json_word(item, "value") : cg_json_word(value, "scalar");
    uint64_t origin = exact - number * cg_json_word(value, "step");
    const cJSON *found = NULL;

    CG_JSON_EACH (buffer, cg_json_is(value, "subject", "offset") ? cg_telling_buffers(call) : NULL)
        if (origin - cg_json_word(buffer, "address") < cg_buffer_room(buffer) &&
            cg_json_word(buffer, "address") > cg_json_word(found, "address"))
            found = buffer;
    return found;
}

void cg_address_refine(cJSON *cause, const cJSON *call, const cJSON *buffer, uint64_t exact)
{
    const cJSON *address = cg_json_get(cause, "address");
    const cJSON *base = cg_json_is(address, "basis", "value")
                            ? base_of(cg_json_get(cause, "value"), call, exact)
                            : NULL;

    if (buffer && cg_json_get(address, "distance"))
        cg_json_set(cause, "address",
                    outside(exact, 1, base ? base : buffer, cg_json_words(address, "basis")));
}

void cg_address_rebase(cJSON *cause, const cJSON *error, const cJSON *buffer, const char *basis)
{
    uint64_t start, span;

    if (cg_fault_range(error, &start, &span))
        cg_json_set(cause, "address", outside(start, span, buffer, basis));
}

/* What the process has there. A buffer may start in the middle of the page. NULL for nothing. */
static cJSON *in_process(uint64_t start, uint64_t span, const cJSON *call,
                         struct cg_process *process)
{
    cJSON *json = NULL;

    for (int i = 0; i < 2 && !json; i++) {
        cJSON *question = cg_json_object();

        cg_json_set(question, "address", cg_json_hex(start + i * (span - 1)));
        cg_json_set(question, "seq", cg_json_unsigned(LATEST_CALL));

        cJSON *answer = cg_process_ask(process, "memory", question);
        cJSON *allocation = cg_json_get(answer, "allocation");
        bool is_elsewhere = cg_json_get(allocation, "device") && cg_json_get(call, "device") &&
                            cg_json_word(allocation, "device") != cg_json_word(call, "device");
        if (allocation || cg_json_is(answer, "memory", "host"))
            json = place(!allocation                             ? "host"
                         : cg_json_is(answer, "memory", "freed") ? "freed"
                         : is_elsewhere                          ? "other-gpu"
                                                                 : "allocated",
                         NULL);
        cg_json_set(json, "allocation", cg_json_take(answer, allocation));
        cg_json_delete(answer);
    }
    return json;
}

cJSON *cg_address_json(uint64_t start, uint64_t span, const cJSON *call, const struct cg_lead *lead,
                       struct cg_process *process)
{
    const cJSON *buffer = cg_address_in_stray(start, span, call);

    if (buffer && has_rival(start, span, call, buffer))
        return place(cg_json_is(buffer, "memory", "unknown") ? "unmapped"
                                                             : cg_json_words(buffer, "memory"),
                     NULL);
    if (buffer)
        return place("argument", buffer);
    if (lead && lead->base)
        return outside(start, span, lead->base, lead->wrapped ? "wrapped" : "value");
    if (start < NEAR_NULL)
        return place("null", NULL);
    if ((buffer = cg_address_wrapped(start, call)))
        return outside(start, span, buffer, "wrapped");

    cJSON *json = in_process(start, span, call, process);
    buffer = json ? cg_address_beside(start, span, call) : nearest(start, span, call);
    /* An overrun that ends in a freed neighbour is still an overrun. */
    if (buffer && !lead && (!json || gap_of(start, span, buffer) < span)) {
        cg_json_delete(json);
        return outside(start, span, buffer, "nearest");
    }
    return json ? json : place("unmapped", NULL);
}
