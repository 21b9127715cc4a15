#include "cli/home.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/output.h"

#define INSTALLED "/../lib/cudaguard"
/* `pip install --target` leaves only the Python package's copy. */
#define IN_PACKAGE "/../cudaguard/native"

static char command_folder[PATH_MAX];
static char home[PATH_MAX];
static char library[PATH_MAX + sizeof CG_LIBRARY_NAME];

static bool look_in(const char *relative)
{
    char folder[PATH_MAX + sizeof IN_PACKAGE];

    snprintf(folder, sizeof folder, "%s%s", command_folder, relative);
    if (!realpath(folder, home))
        return false;
    snprintf(library, sizeof library, "%s/" CG_LIBRARY_NAME, home);
    return access(library, R_OK) == 0;
}

const char *cg_home(void)
{
    if (!realpath("/proc/self/exe", command_folder))
        return NULL;
    *strrchr(command_folder, '/') = '\0';
    return look_in("") || look_in(INSTALLED) || look_in(IN_PACKAGE) ? home : NULL;
}

const char *cg_home_library(void)
{
    if (cg_home())
        return library;
    cg_say(CG_LIBRARY_NAME " is neither in %s nor in %s" INSTALLED ". Install cudaguard again, "
                           "or move its bin and lib folders together.",
           command_folder, command_folder);
    return NULL;
}

const char *cg_home_program(const char *name)
{
    static char program[PATH_MAX + 64];

    if (!cg_home_library())
        return NULL;
    snprintf(program, sizeof program, "%s/cudaguard-libs/%s", home, name);
    return program;
}
