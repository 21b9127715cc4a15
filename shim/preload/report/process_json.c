#include "preload/report/process_json.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/loaded.h"
#include "preload/frameworks/pytorch/pytorch.h"
#include "preload/real/driver.h"
#include "preload/state/libraries.h"
#include "trace/secrets.h"

#define MOST_ARGUMENTS 256
#define ARGUMENT_LIMIT 1000

/* Frees the text. */
static cJSON *bounded_json(struct cg_text *masked)
{
    if (masked->length > ARGUMENT_LIMIT)
        masked->data[ARGUMENT_LIMIT] = '\0';

    cJSON *json = cg_json_string(cg_text_string(masked));
    cg_text_free(masked);
    return json;
}

static cJSON *command_json(void)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *arguments[2] = {NULL, NULL};
    size_t capacities[2] = {0, 0};

    if (!file)
        return NULL;

    cJSON *list = cg_json_array();
    for (int i = 0;
         i < MOST_ARGUMENTS && getdelim(&arguments[i % 2], &capacities[i % 2], 0, file) > 0; i++) {
        struct cg_text masked = {0};

        cg_secrets_mask_argument(&masked, arguments[i % 2], arguments[(i + 1) % 2]);
        cg_json_push(list, bounded_json(&masked));
    }
    free(arguments[0]);
    free(arguments[1]);
    fclose(file);
    return list;
}

/* Only these enter a trace: any other variable may hold a secret. */
static cJSON *environment_json(void)
{
    static const char *const names[] = {
        "CUBLAS_WORKSPACE_CONFIG",
        "CUDA_DEVICE_MAX_CONNECTIONS",
        "CUDA_DEVICE_ORDER",
        "CUDA_LAUNCH_BLOCKING",
        "CUDA_MODULE_LOADING",
        "CUDA_VISIBLE_DEVICES",
        "LOCAL_RANK",
        "NVIDIA_TF32_OVERRIDE",
        "PYTEST_CURRENT_TEST",
        CG_PYTORCH_VARIABLES,
        "WORLD_SIZE",
        "XLA_FLAGS",
#define CG_OPTION(name, field, kind, fallback, help) "CUDAGUARD_" #name,
#include "base/options.def"
#undef CG_OPTION
    };
    cJSON *json = cg_json_object();

    for (size_t i = 0; i < CG_COUNT(names); i++) {
        const char *value = cg_environment_get(names[i]);
        struct cg_text masked = {0};

        if (!value)
            continue;
        cg_secrets_mask_text(&masked, value);
        cg_json_set(json, names[i], bounded_json(&masked));
    }
    return json;
}

/* Each launcher's variables, the innermost first: torchrun may run under mpirun or srun. */
static const struct launcher {
    const char *rank;
    const char *world_size;
    const char *job;
    const char *step;
} launchers[] = {
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", NULL},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_MCA_ess_base_jobid", NULL},
    {"PMIX_RANK", NULL, "PMIX_NAMESPACE", NULL},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID", NULL},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {NULL, NULL, "PBS_JOBID", NULL},
    {NULL, NULL, "LSB_JOBID", NULL},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;

    return value && *value ? value : NULL;
}

static cJSON *count_json(const char *name)
{
    const char *value = variable(name);
    char *end;
    long count = value ? strtol(value, &end, 10) : -1;

    return count >= 0 && count <= INT_MAX && !*end ? cg_json_signed(count) : NULL;
}

static void set_job(cJSON *json, const struct launcher *launcher)
{
    const char *job = variable(launcher->job);
    const char *step = variable(launcher->step);
    struct cg_text id = {0};

    /* "none" is torchrun's default. */
    if (!job || strcmp(job, "none") == 0)
        return;
    cg_secrets_mask_id(&id, job);
    if (step) {
        cg_text_printf(&id, ".");
        cg_secrets_mask_id(&id, step);
    }
    cg_json_set(json, "job", bounded_json(&id));
}

static void set_place_in_job(cJSON *json)
{
    for (size_t i = 0; i < CG_COUNT(launchers); i++) {
        const struct launcher *launcher = &launchers[i];

        if (!cg_json_get(json, "rank") && cg_json_set(json, "rank", count_json(launcher->rank)))
            cg_json_set(json, "world_size", count_json(launcher->world_size));
        if (!cg_json_get(json, "job"))
            set_job(json, launcher);
    }
}

/* A line such as "VmRSS:  1234 kB", in bytes. */
static cJSON *kilobytes_json(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    cJSON *json = NULL;
    char line[128];

    while (file && !json && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            json = cg_json_unsigned(strtoull(line + strlen(label), NULL, 10) * 1024);
    if (file)
        fclose(file);
    return json;
}

static cJSON *time_json(void)
{
    struct timespec now;
    struct tm parts;
    char text[48];

    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(text, sizeof text, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + length, sizeof text - length, ".%06ldZ", now.tv_nsec / 1000);
    return cg_json_string(text);
}

cJSON *cg_process_json(const struct cg_memory_totals *totals)
{
    char host[HOST_NAME_MAX + 1] = "";
    char *folder = getcwd(NULL, 0);
    cJSON *json = cg_json_object();

    gethostname(host, sizeof host - 1);
    cg_json_set(json, "host", cg_json_string(host));
    cg_json_set(json, "pid", cg_json_signed(getpid()));
    cg_json_set(json, "parent_pid", cg_json_signed(getppid()));
    set_place_in_job(json);
    cg_json_set(json, "time", time_json());
    cg_json_set(json, "time_us", cg_json_signed(cg_now() / CG_MICROSECOND));
    cg_json_set(json, "command", command_json());
    cg_json_set(json, "directory", cg_json_string(folder));
    cg_json_set(json, "python", cg_json_string(cg_stack_python_version()));
    cg_json_set(json, "environment", environment_json());

    cJSON *memory = cg_json_set(json, "host_memory", cg_json_object());
    cg_json_set(memory, "resident", kilobytes_json("/proc/self/status", "VmRSS:"));
    cg_json_set(memory, "available", kilobytes_json("/proc/meminfo", "MemAvailable:"));
    cg_json_set(memory, "pinned", cg_json_unsigned(totals->bytes[CG_MOST_DEVICES]));
    free(folder);
    return json;
}

cJSON *cg_devices_json(const struct cg_memory_totals *totals)
{
    cJSON *list = cg_json_array();

    for (int i = 0; i < cg_device_count(); i++) {
        const struct cg_device *device = cg_device(i);
        cJSON *json = cg_json_push(list, cg_json_object());
        char capability[32];

        snprintf(capability, sizeof capability, "%d.%d", device->major, device->minor);
        cg_json_set(json, "index", cg_json_signed(i));
        cg_json_set(json, "name", cg_json_string(device->name));
        cg_json_set(json, "pci_bus_id", cg_json_string(device->pci_bus_id));
        cg_json_set(json, "compute_capability", cg_json_string(capability));
        cg_json_set(json, "memory_total", cg_json_unsigned(device->memory_total));
        cg_json_set(json, "memory_allocated", cg_json_unsigned(totals->bytes[i]));
        cg_json_set(json, "reaches_host_memory", cg_json_bool(device->reaches_pageable_memory));
    }
    return list;
}

cJSON *cg_driver_json(const cJSON *libraries)
{
    int version;
    char text[32];

    if (CG_DRIVER(cuDriverGetVersion, &version) != CUDA_SUCCESS)
        return NULL;

    cJSON *json = cg_json_object();
    snprintf(text, sizeof text, "%d.%d", version / 1000, version % 1000 / 10);
    cg_json_set(json, "cuda_version", cg_json_string(text));
    for (const cJSON *library = cg_json_first(libraries); library; library = library->next)
        if (cg_json_is(library, "name", "libcuda.so.1") ||
            cg_json_is(library, "name", "libcuda.so"))
            cg_json_set(json, "version", cg_json_string(cg_json_text(library, "version")));
    return json;
}

static void push_library(const struct cg_loaded_library *library, void *list)
{
    cJSON *json = cg_json_push(list, cg_json_object());

    cg_json_set(json, "name", cg_json_string(library->name));
    cg_json_set(json, "path", cg_json_string(library->path));
    if (library->version[0])
        cg_json_set(json, "version", cg_json_string(library->version));
}

cJSON *cg_libraries_json(void)
{
    cJSON *list = cg_json_array();

    cg_libraries_visit(cg_is_cuda_library, push_library, list);
    return list;
}
