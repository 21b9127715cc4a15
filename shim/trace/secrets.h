/* Keeps credentials out of a trace, and out of all that is made from one. */
#ifndef CG_TRACE_SECRETS_H
#define CG_TRACE_SECRETS_H

#include "base/text.h"

/* Appends one argument with its secrets masked. `previous` is the one before it, or "". */
void cg_secrets_mask(struct cg_text *text, const char *argument, const char *previous);

/* Appends a line of source likewise. */
void cg_secrets_mask_source(struct cg_text *text, const char *line);

#endif
