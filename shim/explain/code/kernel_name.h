/* What a person would call a kernel whose demangled name runs to hundreds of characters. */
#ifndef CG_EXPLAIN_CODE_KERNEL_NAME_H
#define CG_EXPLAIN_CODE_KERNEL_NAME_H

#include "base/text.h"

/* Appends the function alone, without scope or template arguments. */
void cg_kernel_name_bare(struct cg_text *text, const char *name);

/*
 * Appends a short name whole, and a library's or a long one bare. A kernel that serves many
 * operations is followed by the one that it was made for: "index_elementwise_kernel (index_put)".
 */
void cg_kernel_name_short(struct cg_text *text, const char *name);

/* Whether it is PyTorch's, CUB's or the like, whose grid and parameters the user did not choose. */
bool cg_kernel_is_librarys(const char *name);

#endif
