#include "explain/replay/experiment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "explain/cause/address.h"
#include "explain/describe/argument.h"
#include "explain/memory/bad_value.h"

#define MOST_BUFFERS 64
/* A table of pointers shows in its first entries. */
#define POINTER_SAMPLE 4096

enum result { UNKNOWN, FAULT_GOES, FAULT_STAYS, FAULT_CHANGES };

static enum result run(const struct cg_experiment *experiment, const struct cg_edit *edits,
                       size_t count)
{
    struct cg_replay_request request = {
        .bundle = experiment->fd, .edits = edits, .edit_count = count};
    struct cg_replay replay;

    cg_replay_run(experiment->runner, &request, &replay);

    bool is_same = cg_faults_compare(cg_fault_of_replay(&replay.outcome), experiment->fault) ==
                   CG_SAME_ADDRESS;
    enum result result = replay.outcome.end == CG_REPLAY_PASSED    ? FAULT_GOES
                         : replay.outcome.end != CG_REPLAY_FAULTED ? UNKNOWN
                         : is_same                                 ? FAULT_STAYS
                                                                   : FAULT_CHANGES;
    cg_replay_free(&replay);
    return result;
}

/* The bytes from an address to the end of its block, or to the next argument that shares it. */
static uint64_t extent_of(const struct cg_experiment *experiment,
                          const struct cg_bundle_block *block, uint64_t address)
{
    uint64_t end = block->address + block->bytes.size;

    CG_JSON_EACH (buffer, cg_json_get(experiment->call, "buffers"))
        if (cg_json_word(buffer, "address") > address)
            end = CG_MIN(end, cg_json_word(buffer, "address"));
    return end - address;
}

/* A trace lists only a few of the bad values. This tells them all. */
struct suspicion {
    const cJSON *value;
    enum cg_element element;
    bool has_bound, has_ignored;
    int64_t bound, ignored;
    size_t listed;
    uint64_t bits[CG_MOST_VALUES];
};

static bool is_suspected(const struct suspicion *suspicion, uint64_t bits)
{
    int64_t integer = cg_element_integer(suspicion->element, bits);

    for (size_t i = 0; i < suspicion->listed; i++)
        if (bits == suspicion->bits[i])
            return true;
    if (cg_element_is_float(suspicion->element)) {
        double number = cg_element_number(suspicion->element, bits);

        return !isfinite(number) || number < 0 ||
               (number > 1 && cg_json_is(suspicion->value, "subject", "unit-interval"));
    }
    /* Where small negative ones are allowed, they do as well as the zero that takes their place. */
    return suspicion->has_bound && (integer < 0 || integer >= suspicion->bound) &&
           !(suspicion->has_ignored && integer == suspicion->ignored);
}

static enum cg_element element_named(const char *name)
{
    for (enum cg_element element = CG_BOOL; element <= CG_FLOAT64; element++)
        if (strcmp(name, cg_element_name(element)) == 0)
            return element;
    return CG_NO_ELEMENT;
}

/* Zero, or in a table of pointers another entry that leads to memory. */
static uint64_t harmless_bits(const struct cg_bundle *bundle, const struct suspicion *suspicion,
                              struct cg_bytes table)
{
    uint64_t entry;

    for (size_t at = 0;
         cg_json_is(suspicion->value, "subject", "pointer") && at + sizeof entry <= table.size;
         at += sizeof entry) {
        memcpy(&entry, table.data + at, sizeof entry);
        if (cg_bundle_range_at(bundle, entry) && !is_suspected(suspicion, entry))
            return entry;
    }
    return 0;
}

static enum result replace_elements(const struct cg_experiment *experiment, const cJSON *value)
{
    const struct cg_bundle *bundle = experiment->bundle;
    const cJSON *first = cg_json_first(cg_json_get(value, "items"));
    struct suspicion suspicion = {
        .value = value,
        .element = element_named(cg_json_words(value, "type")),
        .has_bound = cg_json_get(value, "bound") && !cg_json_is_true(value, "computed"),
        .has_ignored = cg_json_get(value, "ignored"),
        .bound = (int64_t)cg_json_word(value, "bound"),
        .ignored = (int64_t)cg_json_word(value, "ignored"),
    };
    unsigned size = cg_element_size(suspicion.element);
    const struct cg_bundle_block *block =
        cg_bundle_block_at(bundle, cg_json_word(first, "address"));
    uint64_t start = cg_json_word(first, "address") - cg_json_word(first, "offset") * size;

    CG_JSON_EACH (item, cg_json_get(value, "items")) {
        const unsigned char *saved = cg_bundle_memory(bundle, cg_json_word(item, "address"), size);

        if (saved && size && suspicion.listed < CG_MOST_VALUES)
            suspicion.bits[suspicion.listed++] = cg_element_load(suspicion.element, saved);
    }
    if (!block || !suspicion.listed || start - block->address >= block->bytes.size)
        return UNKNOWN;

    uint64_t address = cg_json_word(first, "address");
    struct cg_bytes copy = {.size = address - start + extent_of(experiment, block, address)};
    copy.data = malloc(copy.size);
    memcpy(copy.data, block->bytes.data + (start - block->address), copy.size);

    uint64_t harmless = harmless_bits(bundle, &suspicion, copy);
    size_t changed = 0;
    for (size_t at = 0; at + size <= copy.size; at += size) {
        if (is_suspected(&suspicion, cg_element_load(suspicion.element, copy.data + at))) {
            memcpy(copy.data + at, &harmless, size);
            changed = at + size;
        }
    }

    /* A zero that is itself suspected stays what it was. */
    enum result result =
        is_suspected(&suspicion, harmless)
            ? UNKNOWN
            : run(experiment,
                  &(struct cg_edit){.place = start, .size = changed, .bytes = copy.data}, 1);
    free(copy.data);
    return result;
}

static enum result replace_scalar(const struct cg_experiment *experiment, const cJSON *value)
{
    uint64_t index = cg_json_word(value, "argument");

    /* A library's argument is not the kernel's. And with a count of zero, any kernel passes. */
    if (cg_json_text(value, "argument") || index >= experiment->bundle->param_count ||
        cg_json_is(value, "subject", "count"))
        return UNKNOWN;
    /* One of two equal numbers may well be such a count. */
    CG_JSON_EACH (param, cg_json_get(cg_json_get(experiment->call, "kernel"), "params"))
        if (cg_param_equals_scalar(param, value))
            return UNKNOWN;

    struct cg_bundle_param param = experiment->bundle->params[index];
    return run(experiment,
               &(struct cg_edit){.place = param.offset, .size = param.size, .is_parameter = true},
               1);
}

void cg_experiment_on_value(const struct cg_experiment *experiment, cJSON *value)
{
    enum result result = cg_json_get(value, "scalar") ? replace_scalar(experiment, value)
                                                      : replace_elements(experiment, value);

    cg_json_flag(value, "confirmed", result == FAULT_GOES);
    cg_json_flag(value, "refuted", result == FAULT_STAYS && !cg_json_is_true(value, "proven"));
}

/* Zeros in their place would be a fault of its own. */
static bool holds_pointers(const struct cg_bundle *bundle, struct cg_bytes bytes)
{
    uint64_t word;

    for (size_t at = 0; at + sizeof word <= CG_MIN(bytes.size, POINTER_SAMPLE); at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        if (cg_bundle_range_at(bundle, word))
            return true;
    }
    return false;
}

static bool is_zero(struct cg_bytes bytes)
{
    return !bytes.size ||
           (!bytes.data[0] && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

struct zeroings {
    struct cg_edit edits[MOST_BUFFERS];
    const cJSON *buffers[MOST_BUFFERS];
    size_t count;
    bool is_whole; /* they leave no data that the kernel can reach */
};

static bool has_zeroing(const struct zeroings *zeroings, uint64_t address)
{
    for (size_t i = 0; i < zeroings->count; i++)
        if (zeroings->edits[i].place == address)
            return true;
    return false;
}

static void list_zeroings(struct zeroings *zeroings, const struct cg_experiment *experiment)
{
    const struct cg_bundle *bundle = experiment->bundle;
    const cJSON *buffers = cg_json_get(experiment->call, "buffers");

    zeroings->is_whole = !bundle->unsaved_bytes && !bundle->variable_count;
    CG_JSON_EACH (buffer, buffers) {
        uint64_t start = cg_json_word(buffer, "address");
        const struct cg_bundle_block *block = cg_bundle_block_at(bundle, start);

        if (!block || has_zeroing(zeroings, start))
            continue;

        struct cg_bytes bytes = {block->bytes.data + (start - block->address),
                                 extent_of(experiment, block, start)};
        if (zeroings->count == MOST_BUFFERS || holds_pointers(bundle, bytes)) {
            zeroings->is_whole = false;
        } else if (!is_zero(bytes)) {
            zeroings->buffers[zeroings->count] = buffer;
            zeroings->edits[zeroings->count++] =
                (struct cg_edit){.place = start, .size = bytes.size};
        }
    }
}

cJSON *cg_experiment_on_buffers(const struct cg_experiment *experiment)
{
    struct zeroings zeroings = {0};

    list_zeroings(&zeroings, experiment);

    size_t first = 0, count = zeroings.count;
    enum result result = count ? run(experiment, zeroings.edits, count) : UNKNOWN;
    if (result != FAULT_GOES)
        return result == FAULT_STAYS && zeroings.is_whole ? cg_json_array() : NULL;

    /* Each step keeps a set that was seen to end the fault, so it may stop at any time. */
    while (count > 1) {
        size_t half = count / 2;

        if (run(experiment, zeroings.edits + first, half) == FAULT_GOES) {
            count = half;
        } else if (run(experiment, zeroings.edits + first + half, count - half) == FAULT_GOES) {
            first += half;
            count -= half;
        } else {
            break;
        }
    }

    cJSON *list = cg_json_array();
    for (size_t i = first; i < first + count; i++)
        cg_argument_set(cg_json_push(list, cg_json_object()), zeroings.buffers[i]);
    return list;
}
