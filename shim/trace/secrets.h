/* Keeps credentials out of the command line that a trace shows. */
#ifndef CG_TRACE_SECRETS_H
#define CG_TRACE_SECRETS_H

#include "base/text.h"

/* Appends one argument with its secrets masked. `previous` is the one before it, or "". */
void cg_secrets_mask(struct cg_text *text, const char *argument, const char *previous);

#endif
