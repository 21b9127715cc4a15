/* CUDAGUARD_OWN_CODE: the installed packages and the folders that count as the user's code. */
#ifndef CG_REPORT_OWN_CODE_H
#define CG_REPORT_OWN_CODE_H

#include <stdbool.h>

/* Reads the setting, and warns of a folder that does not exist. */
void cg_own_code_start(void);

/* Whether the setting covers this file of Python. Thread-safe. */
bool cg_is_own_code(const char *file);

#endif
