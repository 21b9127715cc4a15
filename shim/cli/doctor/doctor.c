#include "cli/doctor/doctor.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/options.h"
#include "base/version.h"
#include "cli/doctor/checks.h"
#include "cli/home.h"
#include "cli/run/child.h"
#include "cli/run/folder.h"
#include "cli/usage.h"

/* The doctor starts itself again with this variable, under the preload, as `run` would. */
#define EXAMINING "_CUDAGUARD_DOCTOR"

static const char help[] =
    "Usage: cudaguard doctor [--use-gpu]\n"
    "Says whether the preload works here, and which driver, GPUs and CUDA libraries\n"
    "it finds. Exits 1 if there is a problem.\n"
    "\n"
    "  --use-gpu  Also make a context on GPU 0, and try the questions that are put to\n"
    "             the kernel driver after a fault.\n";

static bool check_preload(void)
{
    const char *library = cg_home_library();

    if (dlsym(RTLD_DEFAULT, "cudaguard_kernel_launches"))
        return cg_doctor_row(CG_HEALTH_OK, "preload", "%s", library);
    return cg_doctor_row(CG_HEALTH_PROBLEM, "preload", "the loader did not load %s", library);
}

/* In the order in which the library looks. */
static bool check_bundled(const char *subject, const char *soname, enum cg_health if_missing,
                          const char *loss)
{
    char path[PATH_MAX + 64];

    snprintf(path, sizeof path, "%s/cudaguard-libs/%s", cg_home(), soname);

    void *handle = dlopen(path, RTLD_NOW);
    if (!handle) {
        snprintf(path, sizeof path, "%s", dlerror());
        handle = dlopen(soname, RTLD_NOW);
    }
    if (handle)
        return cg_doctor_row(CG_HEALTH_OK, subject, "%s", cg_doctor_path_of(handle));
    return cg_doctor_row(if_missing, subject, "%s: %s", loss, path);
}

/* The folder is made when it is needed, so its nearest existing ancestor decides. */
static void check_trace_folder(void)
{
    const char *folder = cg_options.dir[0] ? cg_options.dir : ".";
    const char *shown = cg_options.dir[0] ? folder : "the working directory";
    char path[PATH_MAX];
    char *slash;

    snprintf(path, sizeof path, "%s", folder);
    while (access(path, F_OK) != 0 && errno == ENOENT && (slash = strrchr(path, '/')))
        *slash = '\0';
    if (access(path[0] ? path : "/", W_OK | X_OK) == 0)
        cg_doctor_row(CG_HEALTH_OK, "traces", "go to %s", shown);
    else
        cg_doctor_row(CG_HEALTH_NOTE, "traces",
                      "go to the temporary folder: cannot write in %s: %s", shown, strerror(errno));
}

static bool check_mode(void)
{
    if (cg_options.mode == CG_MODE_OFF)
        return cg_doctor_row(CG_HEALTH_PROBLEM, "mode", "CUDAGUARD_MODE=off: nothing is guarded");
    return cg_doctor_row(CG_HEALTH_OK, "mode",
                         cg_options.mode == CG_MODE_BLOCK ? "block" : "record");
}

/* The library would repeat each warning about a setting, and might write a trace of the doctor. */
static void forget_settings(void)
{
    char **kept = environ;

    for (char **each = environ; *each; each++)
        if (strncasecmp(*each, "CUDAGUARD_", strlen("CUDAGUARD_")) != 0)
            *kept++ = *each;
    *kept = NULL;
}

static bool examine(bool uses_gpu)
{
    cg_options_load();
    forget_settings();

    bool is_preloaded = check_preload();
    bool is_well = is_preloaded;
    is_well &=
        check_bundled("cJSON", "libcjson.so.1", CG_HEALTH_PROBLEM, "no trace can be written");
    is_well &= check_bundled("libunwind", "libunwind.so.8", CG_HEALTH_NOTE, "stacks will be slow");
    is_well &= check_mode();
    check_trace_folder();
    is_well &= cg_doctor_check_driver(is_preloaded, uses_gpu);
    cg_doctor_list_libraries();
    return is_well;
}

static bool examine_under_preload(char *option)
{
    struct cg_run_folder folder;
    char self[PATH_MAX];

    cg_doctor_row(CG_HEALTH_OK, "cudaguard", CG_VERSION ", on glibc %s", gnu_get_libc_version());
    if (!realpath("/proc/self/exe", self) || !cg_run_folder_open(&folder))
        return cg_doctor_row(CG_HEALTH_PROBLEM, "preload", "cannot be tried");
    setenv(EXAMINING, "1", 1);

    struct cg_ending ending =
        cg_child_run((char *[]){self, "doctor", option, NULL}, "/proc/self/fd/1");
    cg_run_folder_close(&folder);
    if (ending.signal == SIGPIPE)
        cg_child_imitate_death(SIGPIPE);
    if (ending.status > 1)
        cg_doctor_row(CG_HEALTH_PROBLEM, "preload", "the test under it ended with %s",
                      ending.signal ? strsignal(ending.signal) : "an error");
    return !ending.status;
}

int cg_doctor_main(int argc, char **argv)
{
    if (argc > 1 && cg_usage_asks_for_help(argv[1])) {
        fputs(help, stdout);
        return 0;
    }

    bool uses_gpu = argc > 1 && strcmp(argv[1], "--use-gpu") == 0;
    if (argc > 1 + uses_gpu)
        return cg_usage_error("doctor", "'%s' is not expected", argv[1 + uses_gpu]);
    return !(getenv(EXAMINING) ? examine(uses_gpu) : examine_under_preload(argv[1]));
}
