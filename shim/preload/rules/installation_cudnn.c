/*
 * cuDNN loads its parts when a function first needs them, and a part of another release may fail
 * or abort right then. So they are compared around each function's first call.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/generated/cudnn.h"
#include "base/loaded.h"
#include "preload/host/process.h"
#include "preload/rules/findings.h"
#include "preload/rules/installation.h"
#include "preload/state/libraries.h"
#include "preload/state/tally.h"

#define MOST_PARTS 16

enum progress { NEVER_CALLED, ENTERED, RETURNED };

struct part {
    char name[NAME_MAX + 1];
    char *path;
    long release[3];
    bool is_from_package;
};

struct parts {
    struct part items[MOST_PARTS];
    size_t count;
};

/* Needs no lock. */
static CG_PROCESS_STATE struct {
    _Atomic unsigned char progress[CG_ENTRY_COUNT];
    atomic_int parts_compared;
    atomic_bool has_reported;
} checked;

/* A renamed copy, or cuDNN 8, is a separate library that may live beside this one. */
static bool is_part(const char *path)
{
    const char *file = cg_file_name(path);

    return strncmp(file, "libcudnn", strlen("libcudnn")) == 0 &&
           strncmp(file + strcspn(file, ".-"), ".so.9", strlen(".so.9")) == 0;
}

static bool count_part(const char *path, void *count)
{
    *(int *)count += is_part(path);
    return true;
}

static void add_part(const struct cg_loaded_library *library, void *context)
{
    struct parts *parts = context;
    struct part part = {.is_from_package = library->is_from_package};
    size_t stem = strcspn(library->name, ".") + 1;

    /* Of two with one name, the loader gives everyone the first. */
    for (size_t i = 0; i < parts->count; i++)
        if (strncmp(parts->items[i].name, library->name, stem) == 0)
            return;
    if (parts->count == MOST_PARTS || sscanf(library->version, "%ld.%ld.%ld", &part.release[0],
                                             &part.release[1], &part.release[2]) != 3)
        return;
    snprintf(part.name, sizeof part.name, "%s", library->name);
    part.path = strdup(library->path);
    if (part.path)
        parts->items[parts->count++] = part;
}

static bool disagree(const struct part *a, const struct part *b)
{
    size_t folder = (size_t)(cg_file_name(a->path) - a->path);
    bool share_folder =
        strncmp(a->path, b->path, folder) == 0 && cg_file_name(b->path) == b->path + folder;

    /* A package's version is stale once its files were overwritten, as by another package. */
    if (share_folder && (a->is_from_package || b->is_from_package))
        return false;
    return memcmp(a->release, b->release, sizeof a->release) != 0;
}

static void compare_parts(struct cg_record *call)
{
    struct parts parts = {0};

    cg_libraries_visit(is_part, add_part, &parts);
    if (parts.count > 1)
        cg_tally(CG_TALLY_CHECKED_INSTALLATION);
    for (const struct part *a = parts.items; a < parts.items + parts.count; a++)
        for (const struct part *b = a + 1; b < parts.items + parts.count; b++)
            if (cg_breaks(CG_RULE_INSTALL_CUDNN_MIXED, disagree(a, b)) &&
                !atomic_exchange(&checked.has_reported, true))
                cg_flag(call, CG_RULE_INSTALL_CUDNN_MIXED,
                        "%s is from cuDNN %ld.%ld.%ld, but %s is from %ld.%ld.%ld. Remove one "
                        "installation, or take it out of LD_LIBRARY_PATH",
                        a->path, a->release[0], a->release[1], a->release[2], b->path,
                        b->release[0], b->release[1], b->release[2]);
    for (size_t i = 0; i < parts.count; i++)
        free(parts.items[i].path);
}

void cg_installation_check_cudnn(struct cg_record *call)
{
    _Atomic unsigned char *reached = &checked.progress[call->function - cg_functions];
    int status = call->status;
    enum progress now = status == CG_NOT_RETURNED ? ENTERED : RETURNED;
    int loaded = 0;

    if (CG_LIKELY(*reached >= now) && status != CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH &&
        status != CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED)
        return;
    *reached = now;
    cg_loaded_visit(count_part, &loaded);
    if (loaded > 1 && !checked.has_reported &&
        atomic_exchange(&checked.parts_compared, loaded) != loaded)
        compare_parts(call);
}
