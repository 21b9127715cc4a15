/* Our own variables. A program may change them, but does not lose them by clearing them all. */
#ifndef CG_BASE_ENVIRONMENT_H
#define CG_BASE_ENVIRONMENT_H

/* Names the folder of the `cudaguard run` that started the process. */
#define CG_RUN_FOLDER_VARIABLE "_CUDAGUARD_RUN_FOLDER"

/* Visits each NAME=VALUE, of ours and perhaps others. A later one overrides an earlier one. */
void cg_environment_visit(void (*visit)(const char *variable, void *context), void *context);

/* As getenv. */
const char *cg_environment_get(const char *name);

#endif
