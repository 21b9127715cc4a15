#include "preload/report/answers.h"

#include <stdlib.h>

#include "preload/host/peek.h"
#include "preload/report/memory_json.h"
#include "preload/report/trace.h"
#include "preload/report/uses_json.h"

/* One of `culprit.calls` in full, by its `index` as the library listed them. */
static cJSON *answer_suspect(const cJSON *question, const struct cg_suspects *suspects)
{
    uint64_t index = cg_json_word(question, "index");

    return index < suspects->count ? cg_suspect_json(&suspects->items[index], true) : NULL;
}

/* What lay at `address` for the call numbered `seq`. */
static cJSON *answer_memory(const cJSON *question, const struct cg_suspects *suspects)
{
    (void)suspects;
    return cg_place_json(cg_json_word(question, "address"), cg_json_word(question, "seq"));
}

/* The work that was given any of `size` bytes at `address`, after the call numbered `since`. */
static cJSON *answer_uses(const cJSON *question, const struct cg_suspects *suspects)
{
    (void)suspects;
    return cg_uses_json(cg_json_word(question, "address"), cg_json_word(question, "size"),
                        cg_json_word(question, "since"));
}

static const struct {
    const char *name;
    cJSON *(*answer)(const cJSON *question, const struct cg_suspects *suspects);
} questions[] = {
    {"suspect", answer_suspect},
    {"memory", answer_memory},
    {"uses", answer_uses},
};

/* Only memory that the program has from CUDA. */
static bool read_memory(uint64_t address, void *to, size_t size)
{
    struct cg_allocation allocation;

    return cg_allocation_find(address, &allocation) && !allocation.freed.function &&
           (allocation.memory == CG_MEMORY_PINNED || allocation.memory == CG_MEMORY_REGISTERED) &&
           size <= allocation.base + allocation.size - address && cg_peek(to, address, size);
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

    bool is_sent = cg_message_send_json(helper, answer);
    cg_json_delete(answer);
    return is_sent;
}
