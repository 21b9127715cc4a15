/* Decides which lines of source a report may quote from this machine's disk. */
#ifndef CG_EXPLAIN_SOURCES_H
#define CG_EXPLAIN_SOURCES_H

#include "trace/json.h"

/*
 * Sets `source` on every frame, so that nothing later opens a file that the trace names. A public
 * report quotes only on the trace's own host.
 */
void cg_sources_attach(cJSON *trace, bool is_public);

#endif
