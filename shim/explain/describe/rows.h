/* A diagnosis as data: labelled rows under headings. render/ lays them out. */
#ifndef CG_EXPLAIN_DESCRIBE_ROWS_H
#define CG_EXPLAIN_DESCRIBE_ROWS_H

#include "base/text.h"
#include "explain/code/mark.h"
#include "trace/json.h"

enum cg_style {
    /* Headings. Each starts a group of rows. */
    CG_FAILURE,
    CG_CAUTION,
    CG_ALL_CLEAR,
    /* Rows with a label. An empty one continues the row before. */
    CG_PLAIN,
    CG_KEY,
    CG_PROSE,
    CG_SEARCHABLE, /* prose that stays on one line */
    /* Lines of a listing, which bring their own indentation. */
    CG_LINE,
    CG_MARKED_LINE,
    CG_FOLDED_LINE,
};

/* The label of a heading that opens a verdict. */
#define CG_PRODUCT_LABEL "cudaguard:"

/* About how many bytes of prose make a line. */
#define CG_PROSE_WIDTH 100

/* Which rows give way when a verdict is too long. fit.c has the worth of each label. */
enum cg_worth { CG_AS_LABELLED, CG_SPARE, CG_USEFUL, CG_IMPORTANT, CG_VITAL };

/* Its texts are printable. */
struct cg_row {
    struct cg_row *next;
    enum cg_style style;
    enum cg_worth worth;
    char label[16];
    struct cg_text text;
    struct cg_text source; /* the line of source that it quotes */
    struct cg_mark_in_line mark;
    const cJSON *frame; /* of the trace, if it would quote one */
};

/* Starts as {0}, or with `text` alone to gather a phrase without any row. */
struct cg_page {
    struct cg_text *text; /* of the last row */
    const char *folder;   /* paths under it are shown relative */
    struct cg_row *first;
    struct cg_row *last;
    const cJSON *own; /* the user's frame in the blamed work, which other rows need not repeat */
};

/* These start a row. The caller appends the rest to `text`. */
void cg_page_add(struct cg_page *page, enum cg_style style, const char *label);
void cg_page_row(struct cg_page *page, const char *label);
void cg_page_line(struct cg_page *page, int indent);

/* A whole row of prose, made printable. None for "". */
void cg_page_prose(struct cg_page *page, const char *label, const char *prose);

/* The space at which the first line of this prose ends; NULL if it is the last. */
const char *cg_prose_break(const char *prose);

/* Has the last row quote the frame's `source`, with its `mark`. */
void cg_page_quote(struct cg_page *page, const cJSON *frame);

void cg_page_drop_after(struct cg_page *page, struct cg_row *before);
void cg_page_free(struct cg_page *page);

/* For another process: a line of JSON for each row, and back. Loading overwrites `lines`. */
void cg_page_save(const struct cg_page *page, struct cg_text *lines);
void cg_page_load(struct cg_page *page, char *lines);

#endif
