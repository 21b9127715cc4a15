#include "explain/memory/bad_value.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "explain/memory/window.h"

void cg_bad_value_add(struct cg_bad_value *found, uint64_t address, uint64_t bits)
{
    int known = 0;

    while (known < found->listed && found->offenders[known].bits != bits)
        known++;
    if (known == found->listed && known < CG_MOST_VALUES)
        found->offenders[found->listed++] = (struct cg_offender){address, bits};
    found->last_address = address;
    found->count++;
}

static int widest_first(const void *left, const void *right)
{
    const struct cg_dim *a = left;
    const struct cg_dim *b = right;

    return (a->stride < b->stride) - (a->stride > b->stride);
}

static void simplify(struct cg_operand *operand)
{
    int kept = 0;

    qsort(operand->shape, (size_t)operand->dims, sizeof *operand->shape, widest_first);
    for (int i = 0; i < operand->dims; i++) {
        struct cg_dim dim = operand->shape[i];

        if (dim.size == 1 || (dim.size && !dim.stride))
            continue;
        if (kept && operand->shape[kept - 1].stride == dim.size * dim.stride)
            dim.size *= operand->shape[--kept].size;
        operand->shape[kept++] = dim;
    }
    operand->dims = kept;
}

/* The kernel takes the first for 0, whatever it is. */
static bool is_in_order(struct cg_bad_value *found, int64_t offset)
{
    int64_t before = found->last_offset;

    if (found->total == 1)
        return true;
    if (offset < 0 || offset > found->check.bound)
        return false;
    found->last_offset = offset;
    if (offset < before && !found->count)
        found->fell_from = before;
    return offset >= before;
}

static bool passes(struct cg_bad_value *found, uint64_t bits)
{
    const struct cg_check *check = &found->check;

    if (check->subject >= CG_PROBABILITY) {
        double number = cg_element_number(check->operand.element, bits);

        return isfinite(number) && (check->subject == CG_STATED || number >= 0) &&
               (check->subject != CG_UNIT_INTERVAL || number <= 1);
    }

    int64_t index = cg_element_integer(check->operand.element, bits);
    if (check->subject == CG_BAG_OFFSET)
        return is_in_order(found, index);
    return (index < check->bound && index >= (check->wraps ? -check->bound : 0)) ||
           (check->has_ignored && index == check->ignored);
}

static bool scan(struct cg_bad_value *found, struct cg_window *window, int dim, uint64_t address)
{
    const struct cg_operand *operand = &found->check.operand;
    uint64_t bits;

    for (uint64_t i = 0; dim < operand->dims && i < operand->shape[dim].size; i++)
        if (!scan(found, window, dim + 1, address + i * operand->shape[dim].stride))
            return false;
    if (dim < operand->dims)
        return true;
    if (!cg_process_has_time(window->process) ||
        !cg_window_load(window, address, operand->element, &bits))
        return false;
    found->total++;
    if (!passes(found, bits))
        cg_bad_value_add(found, address, bits);
    return true;
}

bool cg_bad_value_scan(struct cg_bad_value *found, const struct cg_check *check,
                       struct cg_process *process)
{
    struct cg_operand *operand = &found->check.operand;
    struct cg_window window = {.process = process,
                               .end = check->operand.address +
                                      cg_element_size(check->operand.element)};

    *found = (struct cg_bad_value){.check = *check, .is_proven = true};
    simplify(operand);
    for (int i = 0; i < operand->dims; i++)
        window.end += (operand->shape[i].size - 1) * operand->shape[i].stride;
    found->is_cut = operand->element && !scan(found, &window, 0, operand->address);
    free(window.bytes);
    return found->count;
}
