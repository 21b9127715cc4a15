#include "explain/cause/tested.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "explain/memory/torch_structs.h"
#include "explain/writer/trail.h"

/* Of PyTorch's OpType. */
#define IS_NOT_LESS 0
#define IS_LESS 3

struct search {
    bool (*offends)(double number);
    struct cg_tested *tested;
    bool is_found;
    bool has_extreme; /* the maximum or minimum that failed the test */
    double extreme;
};

static bool is_not_finite(double number)
{
    return !isfinite(number);
}

/* Where the tensor's extent is unknown, only the very value that failed may be taken for its own.
 */
static bool find_extreme(struct cg_past *past, struct cg_input input, struct search *search)
{
    struct cg_spot found;

    input.count = (input.spot.life.base + input.spot.life.size - input.spot.start) /
                  cg_element_size(input.spot.type);
    if (cg_input_search(past, &input, 0, input.count, (struct cg_wanted){.number = search->extreme},
                        &found, NULL) != CG_FOUND)
        return false;
    search->tested->address = input.spot.start;
    search->tested->type = input.spot.type;
    search->tested->count = 0;
    search->tested->first = (found.address - input.spot.start) / cg_element_size(input.spot.type);
    search->tested->bits = found.bits;
    return search->is_found = true;
}

/* As in `indices.max() < size`. The flag's kernel has the operator, and then the size. */
static enum cg_walk consider_indices(struct cg_past *past, const struct cg_input *input,
                                     unsigned depth, struct search *search)
{
    const cJSON *kernel = cg_json_get(input->spot.reader, "kernel");
    const cJSON *comparison = cg_json_at(cg_json_get(kernel, "params"), 1);
    int64_t limit = (int64_t)cg_param_field(comparison, 8, 8);
    uint64_t operator= cg_param_field(comparison, 0, 4), bits;

    if (depth)
        return find_extreme(past, *input, search) ? CG_WALK_STOP : CG_WALK_ON;
    if (!strstr(cg_json_words(kernel, "name"), "compare_scalar_kernel<long>") ||
        (operator== IS_LESS ? limit <= 0 :
                            operator!= IS_NOT_LESS || limit >= 0 || limit == INT64_MIN) ||
        cg_last_write(past, &input->spot, false).access.action != CG_REDUCES ||
        !cg_process_read(past->process, input->spot.start, &bits, sizeof bits) ||
        ((int64_t)bits < limit) == (operator== IS_LESS))
        return CG_WALK_STOP;
    search->tested->bound = llabs(limit);
    search->extreme = (double)(int64_t)bits;
    return CG_WALK_ON;
}

static enum cg_walk consider(struct cg_past *past, const struct cg_input *input, unsigned depth,
                             void *context)
{
    struct search *search = context;
    const struct cg_spot *spot = &input->spot;
    struct cg_spot found;
    uint64_t offending = 0;

    if (spot->type == CG_INT64 && (!depth || search->tested->bound))
        return consider_indices(past, input, depth, search);
    if (!cg_element_is_float(spot->type))
        return CG_WALK_ON;
    /* What lies between the elements of a view is no part of it. */
    if (input->has_gaps)
        return search->has_extreme && find_extreme(past, *input, search) ? CG_WALK_STOP
                                                                         : CG_WALK_NO_DEEPER;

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
    if (finding == CG_FOUND && is_summary) {
        search->has_extreme = true;
        search->extreme = cg_element_number(spot->type, found.bits);
    } else if (finding == CG_UNSURE && !is_summary && search->has_extreme &&
               find_extreme(past, *input, search)) {
        return CG_WALK_STOP;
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
    struct search search = {.offends = offends ? offends : is_not_finite, .tested = tested};

    *tested = (struct cg_tested){0};
    if (cg_past_life(&past, address, guilty_call, &flag.life))
        cg_trail_walk(&past, cg_last_write(&past, &flag, false).use, CG_BOOL, consider, &search);
    cg_past_close(&past);
    return search.is_found;
}
