#include "preload/frameworks/pytorch/version.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/loaded.h"
#include "preload/host/loader.h"

/* From 2.9 on the library tells; before, this function is missing or gives major version 0. */
static struct cg_torch_version ask(const char *library)
{
    uint64_t (*abi_version)(void) = cg_loader_find_from(library, "aoti_torch_abi_version", NULL);
    uint64_t packed = abi_version ? abi_version() : 0;

    return (struct cg_torch_version){(int)(packed >> 56), (int)(packed >> 48 & 0xff)};
}

/* The package has torch/version.py beside torch/lib/. */
static struct cg_torch_version read_beside(const char *library)
{
    static const char key[] = "__version__ = ";
    struct cg_torch_version version = {0, 0};
    char path[PATH_MAX], line[256];

    snprintf(path, sizeof path, "%.*s../version.py", (int)(cg_file_name(library) - library),
             library);

    FILE *file = fopen(path, "re");
    if (!file)
        return version;
    while (!version.major && fgets(line, sizeof line, file)) {
        char *rest = line + strlen(key);

        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        version.major = (int)strtol(rest + strspn(rest, "'\""), &rest, 10);
        version.minor = *rest == '.' ? (int)strtol(rest + 1, NULL, 10) : 0;
    }
    fclose(file);
    return version;
}

static bool look_at(const char *path, void *context)
{
    struct cg_torch_version *version = context;

    if (strcmp(cg_file_name(path), "libtorch_cpu.so") != 0)
        return true;
    *version = ask(path);
    if (!version->major)
        *version = read_beside(path);
    return false;
}

struct cg_torch_version cg_torch_version(void)
{
    struct cg_torch_version version = {0, 0};

    cg_loaded_visit(look_at, &version);
    return version;
}
