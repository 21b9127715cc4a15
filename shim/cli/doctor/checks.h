/* The doctor's checks. Each prints its rows, and returns false if it found a problem. */
#ifndef CG_CLI_DOCTOR_CHECKS_H
#define CG_CLI_DOCTOR_CHECKS_H

#include <stdbool.h>

#include "base/util.h"

enum cg_health { CG_HEALTH_OK, CG_HEALTH_NOTE, CG_HEALTH_PROBLEM };

/* Returns false for a problem. */
bool cg_doctor_row(enum cg_health health, const char *subject, const char *format, ...)
    CG_PRINTF(3, 4);

/* The file behind a handle from dlopen, with links resolved. Valid until the next call. */
const char *cg_doctor_path_of(void *handle);

bool cg_doctor_check_driver(bool is_preloaded, bool uses_gpu);

/* What the kernel driver would tell after a fault. Under the preload, once libcuda is initialised.
 */
void cg_doctor_check_internals(void *libcuda, bool uses_gpu);
void cg_doctor_list_libraries(void);

#endif
