/* Gives native frames their functions, and where they matter their files and lines. */
#ifndef CG_EXPLAIN_CODE_SYMBOLS_H
#define CG_EXPLAIN_CODE_SYMBOLS_H

#include "trace/json.h"

/* `folder` may hold unstripped copies of modules, as NAME or NAME.debug; it may be NULL. */
void cg_symbols_resolve(cJSON *trace, const char *folder);

#endif
