#include "replay/debugger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool cg_is_debugged(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[128];
    bool has_tracer = false;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "TracerPid:", strlen("TracerPid:")) == 0)
            has_tracer = strtol(line + strlen("TracerPid:"), NULL, 10) != 0;
    if (status)
        fclose(status);
    return has_tracer;
}
