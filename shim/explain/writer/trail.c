#include "explain/writer/trail.h"

#include <math.h>
#include <string.h>

#include "explain/code/user_line.h"

#define MOST_WALKED 48

struct queue {
    struct {
        const cJSON *use;
        enum cg_element type;
        unsigned depth;
    } items[MOST_WALKED];
    size_t count;
};

static void enqueue(struct cg_past *past, struct queue *queue, const cJSON *use,
                    enum cg_element type, unsigned depth)
{
    for (size_t i = 0; use && i < queue->count; i++)
        if (cg_past_order(past, use, queue->items[i].use) == CG_SAME)
            return;
    if (!use || queue->count == MOST_WALKED)
        return;
    queue->items[queue->count].use = use;
    queue->items[queue->count].type = type;
    queue->items[queue->count++].depth = depth;
}

void cg_trail_walk(struct cg_past *past, const cJSON *use, enum cg_element type,
                   cg_input_visitor visit, void *context)
{
    struct queue queue = {.count = 0};

    enqueue(past, &queue, use, type, 0);
    for (size_t at = 0; at < queue.count; at++) {
        unsigned depth = queue.items[at].depth;

        use = queue.items[at].use;
        CG_JSON_EACH (given, cg_json_get(use, "buffers")) {
            struct cg_access read = cg_access_of(use, given);
            struct cg_input input;

            if ((read.direction != CG_READS && read.direction != CG_UNTOLD) || read.is_index ||
                read.pair || !cg_input_open(past, use, &read, queue.items[at].type, &input))
                continue;

            enum cg_walk next = visit(past, &input, depth, context);
            if (next == CG_WALK_STOP)
                return;
            if (next == CG_WALK_ON)
                enqueue(past, &queue, cg_last_write(past, &input.spot, false).use, input.spot.type,
                        depth + 1);
        }
    }
}

bool cg_use_is_upload(struct cg_past *past, const cJSON *use)
{
    if (strstr(cg_json_words(cg_maker_of(use), "api"), "HtoD"))
        return true;
    CG_JSON_EACH (given, cg_json_get(use, "buffers"))
        if (cg_json_is(given, "end", "source"))
            return cg_past_is_on_host(past, cg_json_word(given, "address"), use);
    return false;
}

struct search {
    double number;
    uint64_t index; /* that it had where it was last seen */
    uint64_t count; /* of the elements there */
    struct cg_step *step;
};

static enum cg_walk look_further(struct cg_past *past, const struct cg_input *input, unsigned depth,
                                 void *context)
{
    const struct search *search = context;
    struct cg_wanted wanted = {.number = search->number};
    struct cg_step *step = search->step;

    if (!cg_element_is_float(input->spot.type))
        return CG_WALK_NO_DEEPER;

    step->is_inferred =
        search->count != input->count ||
        cg_input_search(past, input, search->index, 1, wanted, &step->source, NULL) != CG_FOUND;

    enum cg_finding finding = step->is_inferred ? cg_input_search(past, input, 0, input->count,
                                                                  wanted, &step->source, NULL)
                                                : CG_FOUND;
    if (finding != CG_FOUND || !depth)
        return finding == CG_OVERWRITTEN ? CG_WALK_ON : CG_WALK_NO_DEEPER;
    step->end = NULL;
    step->skipped = depth;
    return CG_WALK_STOP;
}

static const char *end_of(enum cg_finding finding)
{
    static const char *const ends[] = {[CG_ABSENT] = "made",
                                       [CG_UNSURE] = "untold",
                                       [CG_OVERWRITTEN] = "overwritten",
                                       [CG_UNREADABLE] = "unreadable"};

    return ends[finding];
}

/* NaN comes of NaN or of infinity, and infinity of either sign of infinity. */
static struct cg_step step_from_non_finite(struct cg_past *past, const struct cg_spot *spot,
                                           const struct cg_write *write)
{
    double own = cg_element_number(spot->type, spot->bits);
    double suspects[] = {own, own == INFINITY ? -INFINITY : INFINITY, -INFINITY};
    enum cg_finding finding = CG_ABSENT;
    struct cg_step step = {.skipped = 0};

    /* Masks are infinite on purpose, so they are blamed only when nothing else can be. */
    for (size_t i = 0; finding == CG_ABSENT && i < (isnan(own) ? 3U : 2U); i++)
        finding =
            cg_inputs_search(past, write->use, &write->access, spot, suspects[i], &step.source);
    step.end = end_of(finding);
    /* Temporaries are soon gone, while what they were made of often lives on. */
    for (size_t i = 0; finding == CG_OVERWRITTEN && step.end && i < (isnan(own) ? 2U : 1U); i++) {
        uint64_t index = (spot->address - write->access.address) / cg_element_size(spot->type);

        cg_trail_walk(past, write->use, spot->type, look_further,
                      &(struct search){suspects[i], index, write->access.count, &step});
    }
    return step;
}

struct cg_step cg_trail_step(struct cg_past *past, const struct cg_spot *spot,
                             const struct cg_write *write)
{
    const struct cg_access *access = &write->access;
    double own = cg_element_number(spot->type, spot->bits);
    struct cg_step step = {.end = "made"};

    if (cg_use_is_upload(past, write->use))
        step.end = "host";
    else if (access->type && access->type != spot->type)
        step.end = "other-type";
    else if (access->action != CG_FILLS && !isfinite(own))
        step = step_from_non_finite(past, spot, write);
    else if (access->action == CG_COPIES)
        step.end = end_of(cg_inputs_search(past, write->use, access, spot, own, &step.source));
    /* As through `where` or a clamp. */
    else if (access->action == CG_COMPUTES && access->is_contiguous &&
             cg_inputs_search(past, write->use, access, spot, own, &step.source) == CG_FOUND)
        step.end = NULL;
    return step;
}
