/*
 * `run --for-pytest`. The plugin talks back through empty files in the run's folder;
 * python/cudaguard/pytest_plugin/folder.py is the other side.
 */
#ifndef CG_CLI_RUN_PYTEST_H
#define CG_CLI_RUN_PYTEST_H

#include <stdbool.h>

#include "cli/run/child.h"

/* Runs `command` again for as long as it leaves tests undone. Returns its last ending. */
struct cg_ending cg_pytest_run(char **command, const char *folder);

/* Whether that process's errors are in a test's report. */
bool cg_pytest_has_reported(const char *folder, int pid);

#endif
