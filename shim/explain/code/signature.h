/* The parts of a demangled C++ function name. */
#ifndef CG_EXPLAIN_CODE_SIGNATURE_H
#define CG_EXPLAIN_CODE_SIGNATURE_H

#include <stddef.h>

#include "base/text.h"

/* The parenthesis that opens the parameter list, or NULL if there is no list. */
const char *cg_signature_params(const char *name);

/* Steps from a parenthesis or comma of that list to the next; NULL at the end. */
const char *cg_signature_next(const char *at);

/* 0 if there is no list. An empty one counts as one. */
int cg_signature_count(const char *name);

/* Whether a parameter's type, which may be NULL, is a pointer. */
bool cg_signature_is_pointer(const char *type);

/* Appends the name without return type, parameters or the namespaces that say nothing. */
void cg_signature_short(struct cg_text *text, const char *name, size_t limit);

/* The same at any length, without template arguments either. */
void cg_signature_untemplated(struct cg_text *text, const char *name);

#endif
