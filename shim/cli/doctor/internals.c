/* The library's questions to the kernel driver, tried on memory whose bytes are known. */
#include <dlfcn.h>
#include <string.h>

#include "api/generated/driver.h"
#include "base/options.h"
#include "cli/doctor/checks.h"

#define SUBJECT "internals"
#define LOSS "a verdict will lack the address and the values"
#define CALL(library, name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

static const char known[] = "what the driver is to read back";

/* It ends with the process. */
static CUresult plant(void *libcuda, CUdeviceptr *address)
{
    CUcontext context;
    CUresult status = CALL(libcuda, cuDevicePrimaryCtxRetain, &context, 0);

    if (!status)
        status = CALL(libcuda, cuCtxSetCurrent, context);
    if (!status)
        status = CALL(libcuda, cuMemAlloc_v2, address, sizeof known);
    if (!status)
        status = CALL(libcuda, cuMemcpyHtoD_v2, *address, known, sizeof known);
    return status ? status : CALL(libcuda, cuStreamSynchronize, NULL);
}

void cg_doctor_check_internals(void *libcuda, bool uses_gpu)
{
    const char *(*rehearse)(uint64_t address, void *to, size_t size) =
        dlsym(RTLD_DEFAULT, "cudaguard_doctor_rehearse");
    const char *problem = cg_options.internals ? NULL : "CUDAGUARD_INTERNALS=0.";
    char found[sizeof known];
    CUdeviceptr address = 0;
    CUresult status = uses_gpu && !problem ? plant(libcuda, &address) : CUDA_SUCCESS;

    if (status) {
        cg_doctor_row(CG_HEALTH_NOTE, SUBJECT, "not tried: GPU 0 answers CUDA error %d", status);
        return;
    }
    if (!problem)
        problem = rehearse ? rehearse(address, found, uses_gpu ? sizeof found : 0)
                           : "The preloaded library is of another version.";
    if (!problem && uses_gpu && memcmp(found, known, sizeof known) != 0)
        problem = "The kernel driver read the wrong bytes: set CUDAGUARD_INTERNALS=0.";
    if (problem)
        cg_doctor_row(CG_HEALTH_NOTE, SUBJECT, LOSS ". %s", problem);
    else
        cg_doctor_row(CG_HEALTH_OK, SUBJECT,
                      uses_gpu ? "the kernel driver answers about faults, and reads device memory"
                               : "known for this driver; --use-gpu tries them");
}
