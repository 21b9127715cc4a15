#include "preload/report/answers.h"

#include <stdlib.h>

#include "preload/driver/fault.h"
#include "preload/driver/memory.h"
#include "preload/frameworks/interpreter.h"
#include "preload/host/process.h"
#include "preload/report/launch_json.h"
#include "preload/report/memory_json.h"
#include "preload/report/repeats_json.h"
#include "preload/report/trace.h"
#include "preload/report/uses_json.h"

/* Why reads failed, or NULL. The report's lock guards them. */
static CG_PROCESS_STATE struct {
    const char *problem; /* of the last */
    const char *refusal; /* of the last that found memory there */
} reads;

/* One of `culprit.calls` in full, by its `index` as the library listed them. */
static cJSON *answer_suspect(const cJSON *question, const struct cg_suspects *suspects)
{
    uint64_t index = cg_json_word(question, "index");

    return index < suspects->count ? cg_suspect_json(suspects, index, true) : NULL;
}

/* What lay at `address` for the call numbered `seq`. */
static cJSON *answer_memory(const cJSON *question, const struct cg_suspects *suspects)
{
    (void)suspects;
    return cg_place_json(cg_json_word(question, "address"), cg_json_word(question, "seq"));
}

/* What has held `address` ever since the call numbered `seq`, and whether an allocation was used.
 */
static cJSON *answer_kept(const cJSON *question, const struct cg_suspects *suspects)
{
    uint64_t address = cg_json_word(question, "address");
    uint64_t seq = cg_json_word(question, "seq");
    cJSON *json = cg_kept_json(address, seq);

    (void)suspects;
    cg_json_flag(json, "used",
                 cg_json_is(json, "kept", "allocation") && cg_was_given_since(address, seq));
    return json;
}

/* The work that was given any of `size` bytes at `address`, after the call numbered `since`. */
static cJSON *answer_uses(const cJSON *question, const struct cg_suspects *suspects)
{
    (void)suspects;
    return cg_uses_json(cg_json_word(question, "address"), cg_json_word(question, "size"),
                        cg_json_word(question, "since"));
}

/* What came before the launch or replay numbered `seq`. */
static cJSON *answer_repeats(const cJSON *question, const struct cg_suspects *suspects)
{
    for (size_t i = 0; i < suspects->count; i++)
        if (suspects->items[i].call->seq == cg_json_word(question, "seq"))
            return cg_repeats_json(suspects->items[i].call);
    return NULL;
}

/* Why `read` has failed. */
static cJSON *answer_unreadable(const cJSON *question, const struct cg_suspects *suspects)
{
    cJSON *json = cg_json_object();

    (void)question, (void)suspects;
    cg_json_set(json, "problem", cg_json_string(reads.problem));
    cg_json_set(json, "refusal", cg_json_string(reads.refusal));
    return json;
}

/* The `address` and `size` at which the cubin of the faulting `symbol` can be read. */
static cJSON *answer_cubin(const cJSON *question, const struct cg_suspects *suspects)
{
    const struct cg_code *code = cg_driver_faulting_code();
    cJSON *json = code ? cg_json_object() : NULL;

    (void)question, (void)suspects;
    if (code) {
        cg_json_set(json, "address", cg_json_hex(code->image));
        cg_json_set(json, "size", cg_json_unsigned(code->image_size));
        cg_json_set(json, "symbol", cg_json_string(code->kernel));
    }
    return json;
}

/* All that a bundle needs of the suspect at `index`, but for its memory. */
static cJSON *answer_launch(const cJSON *question, const struct cg_suspects *suspects)
{
    uint64_t index = cg_json_word(question, "index");

    return index < suspects->count ? cg_launch_json(&suspects->items[index]) : NULL;
}

/* What is mapped. */
static cJSON *answer_address_space(const cJSON *question, const struct cg_suspects *suspects)
{
    (void)question, (void)suspects;
    return cg_address_space_json();
}

/* The bounds of the buffer at `address` for the call numbered `seq`. */
static cJSON *answer_extent(const cJSON *question, const struct cg_suspects *suspects)
{
    (void)suspects;
    return cg_extent_json(cg_json_word(question, "address"), cg_json_word(question, "seq"));
}

static const struct {
    const char *name;
    cJSON *(*answer)(const cJSON *question, const struct cg_suspects *suspects);
} questions[] = {
    {"suspect", answer_suspect},
    {"memory", answer_memory},
    {"uses", answer_uses},
    {"repeats", answer_repeats},
    {"unreadable", answer_unreadable},
    {"cubin", answer_cubin},
    {"launch", answer_launch},
    {"address-space", answer_address_space},
    {"extent", answer_extent},
    {"kept", answer_kept},
};

/* Of the host's memory, only what the program has from CUDA, and the faulting kernel's cubin. */
static bool is_open_on_host(uint64_t address, size_t size)
{
    const struct cg_code *code = cg_driver_faulting_code();
    struct cg_allocation found;

    if (code && cg_lies_within(address, size, code->image, code->image_size))
        return true;
    return cg_allocation_find(address, &found) && !found.freed.function &&
           (found.memory == CG_MEMORY_PINNED || found.memory == CG_MEMORY_REGISTERED ||
            found.memory == CG_MEMORY_MANAGED) &&
           cg_lies_within(address, size, found.base, found.size);
}

static bool read_memory(uint64_t address, void *to, size_t size)
{
    reads.problem = is_open_on_host(address, size) ? cg_driver_read_host(address, to, size)
                                                   : cg_driver_read(address, to, size);
    /* A variable is on the host only if it is managed. */
    if (reads.problem == cg_driver_unmapped && cg_launch_offers(address, size))
        reads.problem = cg_driver_read_host(address, to, size);
    if (reads.problem && reads.problem != cg_driver_unmapped)
        reads.refusal = reads.problem;
    return !reads.problem;
}

static bool send_bytes(struct cg_channel helper, uint64_t address, uint64_t size)
{
    void *bytes = size && size <= CG_LARGEST_READ ? malloc(size) : NULL;
    bool is_sent =
        cg_message_send(helper, bytes, bytes && read_memory(address, bytes, size) ? size : 0);

    free(bytes);
    return is_sent;
}

bool cg_answer(struct cg_channel helper, const cJSON *question, const struct cg_suspects *suspects)
{
    cJSON *answer = NULL;

    if (cg_json_is(question, "ask", "read"))
        return send_bytes(helper, cg_json_word(question, "address"),
                          suspects ? cg_json_word(question, "size") : 0);
    for (size_t i = 0; suspects && i < CG_COUNT(questions); i++)
        if (cg_json_is(question, "ask", questions[i].name))
            answer = questions[i].answer(question, suspects);
    /* For a finding the caller has not let go of the GIL. */
    if (!answer && (suspects || !cg_interpreter_is_held()))
        answer = cg_interpreter_ask(cg_json_words(question, "ask"), question);

    bool is_sent = cg_message_send_json(helper, answer);
    cg_json_delete(answer);
    return is_sent;
}
