/* Words for the things that rows speak of: places in the code, and work. */
#ifndef CG_EXPLAIN_DESCRIBE_PAGE_H
#define CG_EXPLAIN_DESCRIBE_PAGE_H

#include "explain/describe/rows.h"

/*
 * A row with the innermost line outside the frameworks, and its source; none if there is no stack.
 * If that line is not the user's, theirs follows, once in a verdict.
 * Backward work also gets rows for its forward line and for the call of backward().
 */
void cg_page_place(struct cg_page *page, const char *label, const cJSON *holder);

/* The most telling of those places alone. */
void cg_page_place_briefly(struct cg_page *page, const char *label, const cJSON *holder);

/* Appends `lead` and the same two lines, if there are any. Returns the last, for quoting. */
const cJSON *cg_page_where(struct cg_page *page, const char *lead, const cJSON *holder);

/* Appends what else is known of a line that was worked out: "(compiled gather; or line 9)". */
void cg_page_frame_notes(struct cg_page *page, const cJSON *frame);

/* Appends a member's text, made printable. */
void cg_page_text(struct cg_page *page, const cJSON *object, const char *key);

/* Appends " (3 times)" for what was counted more than once. */
void cg_page_count(struct cg_page *page, const cJSON *item);

/* "a read", "a write" and so on, for a member that says which. */
const char *cg_an_access(const cJSON *object, const char *key);

/* The same for the access of an `error`. */
const char *cg_faulting_access(const cJSON *error);

/* Appends "(4,1,1)". */
void cg_page_tuple(struct cg_page *page, const cJSON *numbers);

/* Appends the kernel with its shape, or else the function that the program itself called. */
void cg_page_work(struct cg_page *page, const cJSON *call);
void cg_page_outermost(struct cg_page *page, const cJSON *call);

#endif
