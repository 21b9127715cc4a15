/* The sticky errors in plain words. */
#ifndef CG_EXPLAIN_DESCRIBE_MEANING_H
#define CG_EXPLAIN_DESCRIBE_MEANING_H

struct cg_meaning {
    int code;
    const char *title;
    const char *usually;
};

/* Never NULL. */
const struct cg_meaning *cg_meaning_of(int code);

#endif
