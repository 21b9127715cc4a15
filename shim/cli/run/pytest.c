#include "cli/run/pytest.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

/* Tells pytest that it is guarded. Holds the status of the process before it, if there was one. */
#define STATUS_VARIABLE "_CUDAGUARD_PYTEST"
/* In place of a status: the next process is only to print the summary. */
#define INTERRUPTED "interrupted"

struct series {
    const char *folder;
    bool is_resumed;
    bool is_interrupted;
};

/* Returns whether the plugin had left it. */
static bool take_file(const char *folder, const char *name)
{
    struct cg_text path = {0};

    cg_text_printf(&path, "%s/%s", folder, name);

    bool exists = unlink(path.data) == 0;
    cg_text_free(&path);
    return exists;
}

static bool goes_on(const struct cg_ending *ending, void *context)
{
    struct series *series = context;
    int signal = ending->signal;
    char status[16];

    if (series->is_interrupted || sigismember(&ending->received, SIGTERM) ||
        (signal && signal != SIGINT && sigismember(&ending->received, signal)))
        return false;
    /* Ctrl-C may come while pytest starts or ends, when it cannot give the earlier results. */
    series->is_interrupted = sigismember(&ending->received, SIGINT);
    if (!take_file(series->folder, "main.restart") &&
        !(series->is_resumed && series->is_interrupted &&
          !take_file(series->folder, "main.finished")))
        return false;
    series->is_resumed = true;
    snprintf(status, sizeof status, "%d", signal ? -signal : ending->status);
    setenv(STATUS_VARIABLE, series->is_interrupted ? INTERRUPTED : status, 1);
    return true;
}

struct cg_ending cg_pytest_run(char **command, const char *folder)
{
    setenv(STATUS_VARIABLE, "", 1);
    return cg_child_run_while(command, goes_on, &(struct series){.folder = folder});
}

bool cg_pytest_has_reported(const char *folder, int pid)
{
    struct cg_text path = {0};

    cg_text_printf(&path, "%s/%d.reported", folder, pid);

    bool exists = access(path.data, F_OK) == 0;
    cg_text_free(&path);
    return exists;
}
