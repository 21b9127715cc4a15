/* Faults that are the GPU's own, and what NVML has counted of them. */
#include "api/generated/driver.h"
#include "preload/host/loader.h"
#include "preload/rules/findings.h"
#include "preload/rules/installation.h"
#include "preload/state/devices.h"

/* NVML's nvmlMemoryErrorType_t and nvmlEccCounterType_t. */
enum { UNCORRECTED = 1 };
enum { SINCE_DRIVER_LOAD, IN_LIFETIME };

static bool read_ecc_counters(const char *bus_id, unsigned long long counts[2])
{
    void *nvml = cg_loader_open_private("libnvidia-ml.so.1");

    if (!nvml)
        return false;

    int (*start)(void) = cg_loader_find(nvml, "nvmlInit_v2", NULL);
    int (*stop)(void) = cg_loader_find(nvml, "nvmlShutdown", NULL);
    /* NVML numbers the GPUs in its own way, and ignores CUDA_VISIBLE_DEVICES. */
    int (*find)(const char *, void **) =
        cg_loader_find(nvml, "nvmlDeviceGetHandleByPciBusId_v2", NULL);
    int (*count)(void *, int, int, unsigned long long *) =
        cg_loader_find(nvml, "nvmlDeviceGetTotalEccErrors", NULL);
    if (!start || !stop || !find || !count || start())
        return false;

    void *device;
    bool is_read = !find(bus_id, &device) &&
                   !count(device, UNCORRECTED, SINCE_DRIVER_LOAD, &counts[SINCE_DRIVER_LOAD]) &&
                   !count(device, UNCORRECTED, IN_LIFETIME, &counts[IN_LIFETIME]);
    stop();
    return is_read;
}

void cg_hardware_explain_fault(struct cg_record *call, int code, int device)
{
    const struct cg_device *gpu = cg_device(device);
    bool is_sure = code == CUDA_ERROR_ECC_UNCORRECTABLE || code == CUDA_ERROR_NVLINK_UNCORRECTABLE;
    unsigned long long counts[2] = {0};
    struct cg_text text = {0};

    if (!gpu || cg_keeps(CG_RULE_INSTALL_HARDWARE, !is_sure && code != CUDA_ERROR_CONTAINED))
        return;

    bool has_counts = read_ecc_counters(gpu->pci_bus_id, counts);
    /* A contained error may as well be the program's bad access to a peer. */
    if (cg_keeps(CG_RULE_INSTALL_HARDWARE, !is_sure && !counts[SINCE_DRIVER_LOAD]))
        return;
    cg_text_printf(&text, "the suspect is GPU %d (%s, PCI %s), not the program", device, gpu->name,
                   gpu->pci_bus_id);
    if (has_counts)
        cg_text_printf(&text,
                       ": it counts %llu uncorrected ECC errors since the driver was loaded, and "
                       "%llu in its lifetime",
                       counts[SINCE_DRIVER_LOAD], counts[IN_LIFETIME]);
    cg_flag(call, CG_RULE_INSTALL_HARDWARE, "%s. Run on another GPU, and have this one checked",
            cg_text_string(&text));
    cg_text_free(&text);
}
