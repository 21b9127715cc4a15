#include "trace/stamp.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"

struct cg_stamp cg_stamp_of(const char *path)
{
    struct cg_stamp stamp = {""};
    struct stat status;

    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        snprintf(stamp.text, sizeof stamp.text, "%lx-%lx-%lx", status.st_ino, status.st_size,
                 (unsigned long)status.st_mtim.tv_sec * CG_SECOND + status.st_mtim.tv_nsec);
    return stamp;
}

bool cg_stamp_matches(const char *path, const char *text)
{
    return text && *text && strcmp(cg_stamp_of(path).text, text) == 0;
}
