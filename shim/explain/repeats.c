#include "explain/repeats.h"

#include <string.h>

#include "explain/code/authors.h"
#include "explain/code/names.h"
#include "explain/code/signature.h"
#include "explain/code/user_line.h"
#include "explain/describe/argument.h"
#include "explain/describe/buffer_row.h"
#include "reader/tidy.h"

#define MOST_CHANGES 16
#define MOST_SLACK (1 << 20)

struct comparison {
    struct cg_process *process;
    const cJSON *call; /* the guilty one, as the trace has it */
    const cJSON *last; /* the launch before it */
    cJSON *changes;
    bool has_gaps; /* something could not be compared */
};

static void write_out_stacks(cJSON *launch, const cJSON *answer)
{
    cJSON *holders[] = {launch, cg_json_get(launch, "origin"), cg_json_get(launch, "backward")};

    for (size_t i = 0; i < CG_COUNT(holders); i++)
        cg_tidy_copy_stack(holders[i], holders[i], answer);
}

void cg_repeats_gather(cJSON *culprit, struct cg_process *process)
{
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    cJSON *question = cg_json_object();

    cg_json_set(question, "seq", cg_json_unsigned(cg_json_word(call, "seq")));

    cJSON *answer = cg_json_set(culprit, "repeats", cg_process_ask(process, "repeats", question));
    write_out_stacks(cg_json_get(answer, "now"), answer);
    CG_JSON_EACH (launch, cg_json_get(answer, "earlier"))
        write_out_stacks(launch, answer);
}

/* Triton's and Inductor's autotuners launch a kernel hundreds of times for one call. */
static bool is_autotuners(const cJSON *launch)
{
    static const char *const functions[] = {"_bench", "bench"};

    CG_JSON_EACH (frame, cg_json_get(launch, "python_stack"))
        for (size_t i = 0; i < CG_COUNT(functions); i++)
            if (cg_json_is(frame, "function", functions[i]) &&
                cg_author_of(frame) == CG_BY_LAUNCHER)
                return true;
    return false;
}

static void copy_member(cJSON *to, const char *key, const cJSON *item)
{
    cg_json_set(to, key, cg_json_copy(item));
}

/* `part` says which argument, and may be NULL. */
static cJSON *add_change(struct comparison *comparison, const char *what, const cJSON *part)
{
    cJSON *change = cg_json_length(comparison->changes) < MOST_CHANGES
                        ? cg_json_push(comparison->changes, cg_json_object())
                        : NULL;

    cg_json_set(change, "what", cg_json_string(what));
    copy_member(change, "argument",
                cg_json_get(part, cg_json_get(part, "index") ? "index" : "argument"));
    copy_member(change, "field_offset", cg_json_get(part, "field_offset"));
    return change;
}

static bool is_equal(const cJSON *one, const cJSON *other)
{
    if (!one || !other)
        return one == other;
    if (one->valuestring || other->valuestring)
        return one->valuestring && other->valuestring &&
               !strcmp(one->valuestring, other->valuestring);
    for (const cJSON *a = one->child, *b = other->child; a && b; a = a->next, b = b->next)
        if (!is_equal(a, b))
            return false;
    return one->valuedouble == other->valuedouble;
}

/* Returns whether the member differs. */
static bool compare(struct comparison *comparison, const char *what, const cJSON *part,
                    const cJSON *was, const cJSON *now)
{
    comparison->has_gaps |= !was || !now;
    if (!was || !now || is_equal(was, now))
        return false;

    cJSON *change = add_change(comparison, what, part);
    copy_member(change, "was", was);
    copy_member(change, "now", now);
    return true;
}

static void compare_scalars(struct comparison *comparison)
{
    cJSON *was = cg_json_first(cg_json_get(cg_json_get(comparison->last, "kernel"), "params"));

    CG_JSON_EACH (now, cg_json_get(cg_json_get(comparison->call, "kernel"), "params")) {
        const char *type = cg_json_words(now, "type");
        bool is_pointer = cg_signature_is_pointer(type) ||
                          cg_param_is_buffer(now, comparison->call) ||
                          cg_param_is_buffer(now, comparison->last);

        /* Only the guilty launch has been given the types of a kernel without a signature. */
        if (*type && !cg_json_get(was, "type"))
            cg_param_set_type(was, type);
        /* The padding of a struct, such as an empty functor's one byte, holds anything. */
        if (strpbrk(type, ":<{") && !is_pointer)
            comparison->has_gaps = true;
        else if (!is_pointer && !cg_json_is_true(now, "hidden") &&
                 (cg_json_word(now, "size") > 1 || !strcmp(type, "bool")))
            compare(comparison, "scalar", now, cg_json_get(was, "value"),
                    cg_json_get(now, "value"));
        was = was ? was->next : NULL;
    }
}

/* What the same argument pointed to in the last launch. The caller deletes it. */
static cJSON *ask_what_it_was(const struct comparison *comparison, const cJSON *buffer)
{
    CG_JSON_EACH (given, cg_json_get(comparison->last, "buffers")) {
        if (!is_equal(cg_json_get(given, "argument"), cg_json_get(buffer, "argument")) ||
            !is_equal(cg_json_get(given, "field_offset"), cg_json_get(buffer, "field_offset")))
            continue;

        cJSON *question = cg_json_object();
        copy_member(question, "address", cg_json_get(given, "address"));
        copy_member(question, "seq", cg_json_get(comparison->last, "seq"));
        return cg_process_ask(comparison->process, "memory", question);
    }
    return NULL;
}

/* The tensor's block, or an allocation that is not a pool of them; else NULL. */
static const cJSON *range_of(const cJSON *buffer)
{
    const cJSON *owner = cg_buffer_owner(buffer);

    return cg_json_get(buffer, "block") || !cg_is_pool_segment(owner) ? owner : NULL;
}

static const cJSON *offset_of(const cJSON *buffer)
{
    return cg_json_get(cg_json_get(buffer, "block") ? range_of(buffer) : buffer, "offset");
}

/* PyTorch hands out a large block whole, rather than split off 1 MiB or less. */
static bool may_be_slack(const cJSON *buffer, const cJSON *was, const cJSON *now)
{
    uint64_t less = CG_MIN(cg_json_word(was, "size"), cg_json_word(now, "size"));
    uint64_t more = CG_MAX(cg_json_word(was, "size"), cg_json_word(now, "size"));

    return cg_json_get(buffer, "block") && less > MOST_SLACK && more > less &&
           more - less <= MOST_SLACK;
}

/* An address alone says nothing: a framework's pool hands out another at every step. */
static void compare_buffer(struct comparison *comparison, const cJSON *buffer)
{
    cJSON *before = ask_what_it_was(comparison, buffer);
    const cJSON *was = range_of(before), *now = range_of(buffer);

    if (before && !cg_json_get(buffer, "allocation"))
        add_change(comparison, "stray", buffer);
    else if (!was || !now || may_be_slack(buffer, was, now))
        comparison->has_gaps = true;
    else if (!compare(comparison, "size", buffer, cg_json_get(was, "size"),
                      cg_json_get(now, "size")) &&
             !compare(comparison, "offset", buffer, offset_of(before), offset_of(buffer)) &&
             cg_json_get(was, "python_stack") && cg_json_get(now, "python_stack") &&
             !cg_is_same_place(was, now))
        add_change(comparison, "maker", buffer);
    cg_json_delete(before);
}

static void compare_launches(struct comparison *comparison, const cJSON *now)
{
    static const char *const shape[] = {"grid", "threads", "shared_bytes"};
    const cJSON *kernel = cg_json_get(now, "kernel");
    const cJSON *before = cg_json_get(comparison->last, "kernel");
    /* Another build may number its parameters otherwise. */
    bool is_same_build = kernel && cg_json_is(before, "handle", cg_json_words(kernel, "handle"));

    comparison->has_gaps = !is_same_build;
    if (is_same_build)
        compare_scalars(comparison);
    CG_JSON_EACH (buffer, cg_json_get(comparison->call, "buffers")) {
        const cJSON *freed = cg_json_get(cg_buffer_owner(buffer), "freed");

        if (cg_buffer_is_dangling(buffer) &&
            cg_json_word(freed, "seq") >= cg_json_word(comparison->last, "seq"))
            add_change(comparison, "freed", buffer);
        else if (is_same_build)
            compare_buffer(comparison, buffer);
    }
    for (size_t i = 0; kernel && i < CG_COUNT(shape); i++)
        compare(comparison, shape[i], NULL, cg_json_get(before, shape[i]),
                cg_json_get(kernel, shape[i]));
    if (kernel && !is_same_build)
        add_change(comparison, "build", NULL);
}

void cg_repeats_compare(cJSON *culprit, struct cg_process *process)
{
    if (!cg_json_get(cg_json_get(culprit, "repeats"), "now"))
        return;

    cJSON *answer = cg_json_take(culprit, cg_json_get(culprit, "repeats"));
    const cJSON *now = cg_json_get(answer, "now");
    bool is_replay = !cg_json_get(now, "kernel");
    bool is_incomplete = cg_json_is_true(answer, "incomplete");
    struct comparison comparison = {process, cg_json_first(cg_json_get(culprit, "calls")), NULL,
                                    NULL, false};
    uint64_t count = 0, unfinished = 0;

    CG_JSON_EACH (launch, cg_json_get(answer, "earlier")) {
        if (!is_replay && !cg_is_same_place(now, launch)) {
            is_incomplete |= !cg_telling_frame(launch);
            continue;
        }
        if (is_autotuners(launch))
            continue;
        count += cg_json_word(launch, "times");
        unfinished += cg_json_word(launch, "unfinished");
        if (cg_json_word(launch, "seq") > cg_json_word(comparison.last, "seq"))
            comparison.last = launch;
    }

    cJSON *repeats = is_replay || cg_telling_frame(now) ? cg_json_member(culprit, "repeats") : NULL;
    cg_json_set(repeats, "count", cg_json_unsigned(count));
    cg_json_flag(repeats, "at_least", is_incomplete);
    cg_json_flag(repeats, "replays", is_replay);
    cg_json_flag(repeats, "autotuning", is_autotuners(now));
    cg_json_set(repeats, "unfinished", unfinished ? cg_json_unsigned(unfinished) : NULL);
    if (comparison.last) {
        comparison.changes = cg_json_list(repeats, "changes");
        compare_launches(&comparison, now);
        cg_json_flag(repeats, "all_compared", !comparison.has_gaps);
    }
    cg_json_delete(answer);
}
