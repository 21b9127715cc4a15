#include "explain/cause/formula.h"

#include "base/util.h"

/* Unsigned, so that it wraps as the GPU's arithmetic does. */
static int64_t combine(enum cg_operation operation, int64_t a, int64_t b)
{
    bool can_divide = b > 0;

    switch (operation) {
    case CG_OR:
        return a | b;
    case CG_AND:
        return a & b;
    case CG_LESS:
        return a < b;
    case CG_NOT_MORE:
        return a <= b;
    case CG_EQUAL:
        return a == b;
    case CG_UNEQUAL:
        return a != b;
    case CG_MORE:
        return a > b;
    case CG_NOT_LESS:
        return a >= b;
    case CG_ADD:
        return (int64_t)((uint64_t)a + (uint64_t)b);
    case CG_SUBTRACT:
        return (int64_t)((uint64_t)a - (uint64_t)b);
    case CG_MULTIPLY:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case CG_DIVIDE:
        return can_divide ? a / b : 0;
    default:
        return can_divide ? a % b : 0;
    }
}

struct cg_term *cg_formula_add(struct cg_formula *formula, struct cg_term term)
{
    int needed = term.operation <= CG_AXIS     ? 0
                 : term.operation == CG_NARROW ? 1
                 : term.operation == CG_CHOOSE ? 3
                                               : 2;

    for (int i = 0; i < needed; i++)
        if (!term.parts[i])
            return NULL;
    if (term.operation >= CG_OR && term.parts[0]->operation == CG_CONSTANT &&
        term.parts[1]->operation == CG_CONSTANT)
        term = (struct cg_term){
            .value = combine(term.operation, term.parts[0]->value, term.parts[1]->value)};
    if (formula->count == CG_MOST_TERMS)
        return NULL;
    formula->terms[formula->count] = term;
    return &formula->terms[formula->count++];
}

bool cg_formula_evaluate(struct cg_formula *formula)
{
    for (struct cg_term *term = formula->terms; term < formula->terms + formula->count; term++) {
        struct cg_term *const *parts = term->parts;
        uint64_t bits = 0;

        if (term->operation == CG_LOAD) {
            term->address = parts[1]->value ? term->pointer + (uint64_t)parts[0]->value *
                                                                  cg_element_size(term->element)
                                            : 0;
            if (term->address &&
                !cg_window_load(&term->window, term->address, term->element, &bits))
                return false;
            term->value = cg_element_integer(term->element, bits);
        } else if (term->operation == CG_CHOOSE) {
            term->value = parts[parts[0]->value ? 1 : 2]->value;
        } else if (term->operation == CG_NARROW) {
            term->value = (int32_t)parts[0]->value;
        } else if (term->operation >= CG_OR) {
            term->value = combine(term->operation, parts[0]->value, parts[1]->value);
        }
    }
    return true;
}

/* An index that is only ever divided, as by an embedding's width, need not visit each column. */
static int64_t next_on(const struct cg_formula *formula, const struct cg_axis *axis)
{
    int64_t now = axis->term->value;
    int64_t next = axis->length;

    for (const struct cg_term *term = axis->term; term < formula->terms + formula->count; term++) {
        const struct cg_term *divisor = term->operation == CG_DIVIDE ? term->parts[1] : NULL;
        int64_t step = divisor && divisor->operation == CG_CONSTANT
                           ? CG_MIN(CG_MAX(divisor->value, 1), axis->length)
                           : 1;

        if (term->parts[0] == axis->term || term->parts[1] == axis->term ||
            term->parts[2] == axis->term)
            next = CG_MIN(next, now - now % step + step);
    }
    return next;
}

bool cg_formula_advance(struct cg_formula *formula)
{
    for (struct cg_axis *axis = formula->axes; axis < formula->axes + formula->axis_count; axis++) {
        axis->term->value = next_on(formula, axis);
        if (axis->term->value < axis->length)
            return true;
        axis->term->value = 0;
    }
    return false;
}
