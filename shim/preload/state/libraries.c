#include "preload/state/libraries.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/generated/runtime.h"
#include "base/loaded.h"
#include "base/text.h"
#include "preload/host/loader.h"
#include "preload/state/devices.h"

struct visitor {
    bool (*choose)(const char *path);
    void (*visit)(const struct cg_loaded_library *library, void *context);
    void *context;
};

/* From a number such as 91900 for 9.19.0. */
static bool set_packed(struct cg_loaded_library *library, size_t packed)
{
    return snprintf(library->version, sizeof library->version, "%zu.%zu.%zu", packed / 10000,
                    packed / 100 % 100, packed % 100);
}

/* Three of cuDNN's parts export their version as data, which is what they check each other by. */
static bool from_cudnn_data(struct cg_loaded_library *library, const char *path)
{
    static const char *const names[] = {"cudnn_graph_version", "cudnn_ops_infer_version",
                                        "cudnn_adv_infer_version"};

    for (size_t i = 0; i < CG_COUNT(names); i++) {
        const uint8_t *bytes = cg_loader_find_own(path, names[i]);

        if (bytes)
            return set_packed(library, bytes[2] * 10000U + bytes[1] * 100U + bytes[0]);
    }
    return false;
}

static bool from_file_name(struct cg_loaded_library *library)
{
    const char *suffix = strstr(cg_file_name(library->path), ".so.");

    return suffix && strchr(suffix + 4, '.') &&
           snprintf(library->version, sizeof library->version, "%s", suffix + 4);
}

static bool file_has_line(const char *path, const char *start)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;

    while (file && !found && getline(&line, &capacity, file) > 0)
        found = strncmp(line, start, strlen(start)) == 0;
    free(line);
    if (file)
        fclose(file);
    return found;
}

/* Wheels drop the version from the file's name; the package that lists the file has it. */
static bool from_wheel(struct cg_loaded_library *library)
{
    const char *inside = strstr(library->path, "-packages/nvidia/");
    struct cg_text pattern = {0};
    glob_t records = {0};

    if (!inside)
        return false;
    inside += strlen("-packages/");
    cg_text_printf(&pattern, "%.*snvidia_*-*.dist-info/RECORD", (int)(inside - library->path),
                   library->path);
    glob(cg_text_string(&pattern), 0, NULL, &records);
    for (size_t i = 0; i < records.gl_pathc && !library->version[0]; i++) {
        const char *version = strchr(records.gl_pathv[i] + (inside - library->path), '-') + 1;

        if (file_has_line(records.gl_pathv[i], inside))
            snprintf(library->version, sizeof library->version, "%.*s",
                     (int)(strstr(version, ".dist-info") - version), version);
    }
    globfree(&records);
    cg_text_free(&pattern);
    library->is_from_package = library->version[0];
    return library->is_from_package;
}

static bool from_properties(struct cg_loaded_library *library, const char *path)
{
    static const char *const names[] = {
        "cublasGetProperty", "cublasLtGetProperty", "cufftGetProperty",
        "curandGetProperty", "cusolverGetProperty", "cusparseGetProperty",
    };

    for (size_t i = 0; i < CG_COUNT(names); i++) {
        int (*get)(libraryPropertyType, int *) = cg_loader_find_own(path, names[i]);
        int parts[3];

        if (get && !get(MAJOR_VERSION, parts) && !get(MINOR_VERSION, parts + 1) &&
            !get(PATCH_LEVEL, parts + 2))
            return snprintf(library->version, sizeof library->version, "%d.%d.%d", parts[0],
                            parts[1], parts[2]);
    }
    return false;
}

static bool from_getter(struct cg_loaded_library *library, const char *path)
{
    size_t (*of_cudnn)(void) = cg_loader_find_own(path, "cudnnGetVersion");
    int (*of_nccl)(int *) = cg_loader_find_own(path, "ncclGetVersion");
    int (*of_nvrtc)(int *, int *) = cg_loader_find_own(path, "nvrtcVersion");
    int (*of_runtime)(int *) = cg_loader_find_own(path, "cudaRuntimeGetVersion");
    int number;
    int minor;

    if (of_cudnn)
        return set_packed(library, of_cudnn());
    if (of_nccl && !of_nccl(&number))
        return set_packed(library, (size_t)number);
    if (of_nvrtc && !of_nvrtc(&number, &minor))
        return snprintf(library->version, sizeof library->version, "%d.%d", number, minor);
    /* It initialises the driver, so it must not be asked from inside that. */
    return of_runtime && cg_devices_loaded() && !of_runtime(&number) &&
           snprintf(library->version, sizeof library->version, "%d.%d", number / 1000,
                    number % 1000 / 10);
}

static bool visit_object(const char *path, void *context)
{
    const struct visitor *visitor = context;
    void *handle = visitor->choose(path) ? cg_loader_open_loaded(path) : NULL;

    if (!handle)
        return true;

    char *resolved = realpath(path, NULL);
    struct cg_loaded_library library = {cg_file_name(path), resolved ? resolved : path, "", false};
    /* What can be read comes before what has to be asked of a library in an unknown state. */
    if (!from_cudnn_data(&library, path) && !from_file_name(&library) && !from_wheel(&library) &&
        !from_properties(&library, path))
        from_getter(&library, path);
    visitor->visit(&library, visitor->context);
    free(resolved);
    dlclose(handle);
    return true;
}

void cg_libraries_visit(bool (*choose)(const char *path),
                        void (*visit)(const struct cg_loaded_library *library, void *context),
                        void *context)
{
    cg_loaded_visit(visit_object, &(struct visitor){choose, visit, context});
}
