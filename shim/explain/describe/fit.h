/* Keeps a verdict short. Rows are added without counting, and those of least worth give way. */
#ifndef CG_EXPLAIN_DESCRIBE_FIT_H
#define CG_EXPLAIN_DESCRIBE_FIT_H

#include "explain/describe/rows.h"

/* With its heading. */
#define CG_VERDICT_LINES 14

/* For the rows from `heading`, which is the page's last, to the end. */
void cg_page_fit(struct cg_page *page, struct cg_row *heading);

#endif
