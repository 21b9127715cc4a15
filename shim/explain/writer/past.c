#include "explain/writer/past.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/util.h"
#include "explain/code/user_line.h"
#include "explain/describe/buffer_row.h"
#include "reader/tidy.h"

struct cg_past cg_past_open(struct cg_process *process, const cJSON *guilty)
{
    return (struct cg_past){process, guilty, cg_json_array(), cg_json_object(),
                            cg_now() + CG_READING_SECONDS * CG_SECOND};
}

void cg_past_close(struct cg_past *past)
{
    cg_json_delete(past->answers);
    cg_json_delete(past->uses_by_buffer);
}

static cJSON *ask(struct cg_past *past, const char *name, cJSON *question)
{
    if (cg_now() < past->deadline)
        return cg_process_ask(past->process, name, question);
    cg_json_delete(question);
    return NULL;
}

static const cJSON *ask_memory(struct cg_past *past, uint64_t address, const cJSON *call)
{
    cJSON *question = cg_json_object();

    cg_json_set(question, "address", cg_json_hex(address));
    cg_json_set(question, "seq", cg_json_unsigned(cg_json_word(call, "seq")));
    return cg_json_push(past->answers, ask(past, "memory", question));
}

static const cJSON *range_of(const cJSON *place)
{
    return cg_json_get(place, cg_json_get(place, "block") ? "block" : "allocation");
}

/* A pool that reports no blocks is one buffer, with a long answer that is wanted again and again.
 */
static const cJSON *ask_uses(struct cg_past *past, const struct cg_life *life, uint64_t made)
{
    char key[64];

    snprintf(key, sizeof key, "%lx %lx %lx", life->base, life->size, made);
    if (cg_json_get(past->uses_by_buffer, key))
        return cg_json_get(past->uses_by_buffer, key);

    cJSON *question = cg_json_object();
    cg_json_set(question, "address", cg_json_hex(life->base));
    cg_json_set(question, "size", cg_json_unsigned(life->size));
    cg_json_set(question, "since", cg_json_unsigned(made));

    cJSON *answer = cg_json_set(past->uses_by_buffer, key, ask(past, "uses", question));
    cJSON *uses = cg_json_get(answer, "uses");
    for (cJSON *use = cg_json_first(uses), *next; use; use = next) {
        next = use->next;
        if (cg_json_word(use, "seq") <= made)
            cg_json_delete(cg_json_take(uses, use));
    }
    return answer;
}

bool cg_past_life(struct cg_past *past, uint64_t address, const cJSON *call, struct cg_life *life)
{
    const cJSON *place = ask_memory(past, address, call);
    const cJSON *range = range_of(place);
    const cJSON *freed = cg_json_get(range, "freed");
    uint64_t made = cg_json_word(range, "seq");

    if (!range || cg_json_is(place, "memory", "freed"))
        return false;
    *life = (struct cg_life){
        .base = cg_json_word(range, "base"),
        .size = cg_json_word(range, "size"),
        .range = range,
        .is_block = cg_json_get(place, "block") || cg_json_get(range, "fenced"),
        .is_pool = !cg_json_get(place, "block") && cg_is_pool_segment(range),
        .is_shared = !cg_json_is(place, "memory", "device") ||
                     cg_json_is(cg_json_get(place, "allocation"), "kind", "ipc"),
    };
    life->answer = ask_uses(past, life, made);
    life->uses = cg_json_get(life->answer, "uses");
    life->is_complete =
        cg_json_word(life->answer, "forgotten_until") <= made &&
        (!freed || cg_json_word(life->answer, "pruned_until") <= cg_json_word(freed, "seq"));
    return life->uses != NULL;
}

bool cg_past_is_on_host(struct cg_past *past, uint64_t address, const cJSON *call)
{
    const cJSON *place = ask_memory(past, address, call);

    return cg_json_is(place, "memory", "host") || cg_json_is(place, "memory", "pinned") ||
           cg_json_is(place, "memory", "unmapped");
}

bool cg_past_is_reused(struct cg_past *past, const struct cg_life *life, uint64_t address)
{
    const cJSON *freed = cg_json_get(life->range, "freed");

    if (!freed || cg_json_word(freed, "seq") >= cg_json_word(past->guilty, "seq"))
        return false;

    const cJSON *now = range_of(ask_memory(past, address, past->guilty));
    return cg_json_word(now, "seq") != cg_json_word(life->range, "seq") ||
           cg_json_word(now, "base") != life->base;
}

/* Within one replay. Nodes were captured or added after those that they wait for. */
static enum cg_order order_of_nodes(const cJSON *use, const cJSON *call)
{
    double own = cg_json_number(cg_capture_of(use), "seq", -1);
    double other = cg_json_number(cg_capture_of(call), "seq", -1);

    if (!cg_json_get(use, "node"))
        return CG_SAME;
    if (own < 0 || other < 0) {
        own = cg_json_number(use, "node", 0);
        other = cg_json_number(call, "node", -1);
    }
    return other < 0 ? CG_UNORDERED : own < other ? CG_BEFORE : own > other ? CG_AFTER : CG_SAME;
}

static enum cg_order order_of(const cJSON *use, const cJSON *call)
{
    uint64_t own = cg_json_word(use, "seq");
    uint64_t other = cg_json_word(call, "seq");

    return own == other ? order_of_nodes(use, call) : own < other ? CG_BEFORE : CG_AFTER;
}

enum cg_order cg_past_order(const struct cg_past *past, const cJSON *use, const cJSON *call)
{
    enum cg_order to_fault = order_of(use, past->guilty);
    enum cg_order order = order_of(use, call);

    if (cg_json_is_true(use, "finished"))
        return call == past->guilty && order == CG_AFTER ? CG_UNORDERED : order;
    if (!cg_json_is(use, "stream", cg_json_words(past->guilty, "stream")))
        return order == CG_SAME ? CG_SAME : CG_UNORDERED;
    return to_fault == CG_AFTER ? CG_BEHIND : order;
}

static void copy_text(cJSON *to, const cJSON *from, const char *key)
{
    cg_json_set(to, key, cg_json_string(cg_json_text(from, key)));
}

/* Also for the parts of a call that have stacks of their own. */
static cJSON *holder_json(const cJSON *answer, const cJSON *holder)
{
    static const char *const texts[] = {"kind", "api", "node"};
    cJSON *json = holder ? cg_json_object() : NULL;
    const cJSON *outermost = cg_json_first(cg_json_get(holder, "inside"));

    if (!holder)
        return NULL;
    for (size_t i = 0; i < CG_COUNT(texts); i++)
        copy_text(json, holder, texts[i]);
    if (cg_json_get(holder, "seq"))
        cg_json_set(json, "seq", cg_json_unsigned(cg_json_word(holder, "seq")));
    if (outermost)
        cg_json_push(cg_json_list(json, "inside"), cg_json_string(outermost->valuestring));
    cg_tidy_copy_stack(json, holder, answer);
    cg_json_set(json, "backward", holder_json(answer, cg_json_get(holder, "backward")));
    cg_json_set(json, "origin", holder_json(answer, cg_json_get(holder, "origin")));
    return json;
}

/* Without the kernel's parameters: a fill's would give a value away. */
cJSON *cg_life_call_json(const struct cg_life *life, const cJSON *use)
{
    cJSON *json = holder_json(life->answer, use);

    if (cg_json_get(use, "kernel"))
        copy_text(cg_json_member(json, "kernel"), cg_json_get(use, "kernel"), "name");
    CG_JSON_EACH (buffer, cg_json_get(use, "buffers"))
        copy_text(cg_json_push(cg_json_list(json, "given"), cg_json_object()), buffer, "address");
    return json;
}
