/*
 * Ways to the driver that lead round the wrappers: functions newer than the tables, and libraries
 * loaded with RTLD_DEEPBIND. Thread-safe; hold no lock, since all but the first enter the loader.
 */
#ifndef CG_REAL_BYPASS_H
#define CG_REAL_BYPASS_H

#include <stdbool.h>

#define CG_BYPASS_NAME_BYTES 128

/* Whether a driver function of this name may enqueue work, or change the order in which it runs. */
bool cg_bypass_matters(const char *name);

/*
 * What to hand out for such a function of unknown ABI: one that notes its use, and jumps to it.
 * A runtime looks up all that there is, so a lookup alone shows nothing.
 */
void *cg_bypass_watch(const char *name, void *function);

/* Leads NVIDIA's deep-bound libraries to the shim's dlsym, if they have not yet used glibc's. */
void cg_bypass_close(void);

/* Names a function or a library through which work may have gone unseen. False if there is none. */
bool cg_bypass_find(char name[CG_BYPASS_NAME_BYTES]);

#endif
