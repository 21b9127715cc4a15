/*
 * The integer arithmetic in a kernel that torch.compile generated, as a formula of the kernel's
 * loop indices and of memory. What it does not know makes it fail, never guess.
 */
#ifndef CG_EXPLAIN_CAUSE_FORMULA_H
#define CG_EXPLAIN_CAUSE_FORMULA_H

#include "explain/memory/window.h"

#define CG_MOST_TERMS 512
#define CG_MOST_AXES 4

enum cg_operation {
    CG_CONSTANT,
    CG_AXIS,
    CG_LOAD,
    CG_CHOOSE,
    CG_NARROW,
    CG_OR,
    CG_AND,
    CG_LESS,
    CG_NOT_MORE,
    CG_EQUAL,
    CG_UNEQUAL,
    CG_MORE,
    CG_NOT_LESS,
    CG_ADD,
    CG_SUBTRACT,
    CG_MULTIPLY,
    CG_DIVIDE,
    CG_REMAINDER,
};

/* CG_LOAD has the offset and the mask as its parts; CG_CHOOSE the condition and both choices. */
struct cg_term {
    enum cg_operation operation;
    struct cg_term *parts[3];
    int64_t value;           /* as last evaluated */
    enum cg_element element; /* of a pointer, which is a constant, and of a load */
    uint64_t pointer;        /* of a load */
    uint64_t address;        /* of a load, as last evaluated */
    struct cg_window window; /* of a load */
};

/* A term's parts come before it. Starts as {0}. */
struct cg_formula {
    struct cg_term terms[CG_MOST_TERMS];
    int count;
    struct cg_axis {
        struct cg_term *term;
        int64_t length;
    } axes[CG_MOST_AXES];
    int axis_count;
};

/* NULL if there is no room, or if a part that the operation needs is NULL. Folds constants. */
struct cg_term *cg_formula_add(struct cg_formula *formula, struct cg_term term);

/* Evaluates each term for the values that the axes have. False if memory could not be read. */
bool cg_formula_evaluate(struct cg_formula *formula);

/* The next values of the axes that can make a difference. They start as 0; false after the last. */
bool cg_formula_advance(struct cg_formula *formula);

#endif
