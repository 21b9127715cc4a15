/*
 * Keeps credentials out of a trace, and out of all that is made from one. No list can name every
 * secret, so these keep what is known to be harmless, and append *** for the rest.
 */
#ifndef CG_TRACE_SECRETS_H
#define CG_TRACE_SECRETS_H

#include "base/text.h"

/* A word of a command. `previous` is the one before it, or NULL for the program's name. */
void cg_secrets_mask_argument(struct cg_text *text, const char *argument, const char *previous);

/* Text that is there to be read, such as a setting's value. It keeps ordinary words too. */
void cg_secrets_mask_text(struct cg_text *text, const char *words);

/* A job's id. It keeps a UUID too, and what is masked gets a digest, so that two jobs differ. */
void cg_secrets_mask_id(struct cg_text *text, const char *id);

/* A label's value, which was given to be read. Only what looks like a credential is masked. */
void cg_secrets_mask_label(struct cg_text *text, const char *name, const char *value);

/* Code stays; its strings, and what follows the mark of a `comment`, count as text. */
void cg_secrets_mask_source(struct cg_text *text, const char *line, const char *comment);

#endif
