#include "cli/run/pytest.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

/* Tells pytest that it is guarded. Holds the status of the process before it, if there was one. */
#define STATUS_VARIABLE "_CUDAGUARD_PYTEST"

static bool asks_for_restart(const struct cg_ending *ending, const void *folder)
{
    struct cg_text request = {0};
    struct cg_text status = {0};

    cg_text_printf(&request, "%s/main.restart", (const char *)folder);
    cg_text_printf(&status, "%d", ending->signal ? -ending->signal : ending->status);
    setenv(STATUS_VARIABLE, status.data, 1);

    bool asks = unlink(request.data) == 0;
    cg_text_free(&request);
    cg_text_free(&status);
    return asks;
}

struct cg_ending cg_pytest_run(char **command, const char *folder)
{
    setenv(STATUS_VARIABLE, "", 1);
    return cg_child_run_while(command, asks_for_restart, folder);
}

bool cg_pytest_has_reported(const char *folder, int pid)
{
    struct cg_text path = {0};

    cg_text_printf(&path, "%s/%d.reported", folder, pid);

    bool exists = access(path.data, F_OK) == 0;
    cg_text_free(&path);
    return exists;
}
