/* Where the command's own files are, wherever it was installed or moved to. */
#ifndef CG_CLI_HOME_H
#define CG_CLI_HOME_H

#define CG_LIBRARY_NAME "libcudaguard.so"

/*
 * The folder that holds the library and `cudaguard-libs/`: the command's own, as in a build,
 * or ../lib/cudaguard from it, as installed. NULL if the library is in neither.
 */
const char *cg_home(void);

/* The library's path. If there is none, says where it looked and returns NULL. */
const char *cg_home_library(void);

/* Likewise, that of a program in `cudaguard-libs/`. The next call overwrites it. */
const char *cg_home_program(const char *name);

#endif
