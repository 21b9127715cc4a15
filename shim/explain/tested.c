#include "explain/tested.h"

#include <math.h>

#include "explain/trail.h"

struct search {
    bool (*offends)(double number);
    struct cg_tested *tested;
    bool is_found;
};

static bool is_not_finite(double number)
{
    return !isfinite(number);
}

static enum cg_walk consider(struct cg_past *past, const struct cg_input *input, unsigned depth,
                             void *context)
{
    struct search *search = context;
    const struct cg_spot *spot = &input->spot;
    struct cg_spot found;
    uint64_t offending = 0;

    (void)depth;
    if (!cg_element_is_float(spot->type))
        return CG_WALK_ON;

    enum cg_action action = cg_last_write(past, spot, false).access.action;
    /* A maximum or a sum stands in if nothing better is left, unless the test itself made it. */
    bool is_summary = action == CG_REDUCES;
    bool is_own = cg_are_same_lines(cg_json_first(cg_json_get(spot->life.range, "python_stack")),
                                    cg_json_first(cg_json_get(past->guilty, "python_stack")));
    enum cg_finding finding =
        cg_input_search(past, input, 0, input->count, (struct cg_wanted){.test = search->offends},
                        &found, &offending);
    if (finding == CG_FOUND && (!is_summary || !(search->is_found || is_own))) {
        *search->tested = (struct cg_tested){
            .address = spot->start,
            .type = spot->type,
            .count = input->count,
            .is_count_known = input->is_count_known,
            .row_length = input->row_length,
            .first = (found.address - spot->start) / cg_element_size(spot->type),
            .bits = found.bits,
            .offending = offending,
        };
        search->is_found = true;
    }
    if (is_summary || (finding == CG_OVERWRITTEN && action == CG_COPIES))
        return CG_WALK_ON;
    return finding == CG_FOUND ? CG_WALK_STOP : CG_WALK_NO_DEEPER;
}

bool cg_tested_find(struct cg_process *process, const cJSON *guilty_call, uint64_t address,
                    bool (*offends)(double number), struct cg_tested *tested)
{
    struct cg_past past = cg_past_open(process, guilty_call);
    struct cg_spot flag = {
        .reader = guilty_call, .start = address, .address = address, .type = CG_BOOL};
    struct search search = {offends ? offends : is_not_finite, tested, false};

    if (cg_past_life(&past, address, guilty_call, &flag.life))
        cg_trail_walk(&past, cg_last_write(&past, &flag, false).use, CG_BOOL, consider, &search);
    cg_past_close(&past);
    return search.is_found;
}
