#include "preload/call/hooks.h"
#include "preload/real/driver.h"
#include "preload/state/devices.h"
#include "preload/state/modules.h"

void cg_loaded_module(struct cg_record *record)
{
    uint64_t module = cg_record_word(record, CG_ROLE_RESULT);
    const void *image = (const void *)cg_record_arg(record, CG_ROLE_IMAGE);
    const char *path = (const char *)cg_record_arg(record, CG_ROLE_PATH);

    if (image)
        cg_module_loaded(module, record->seq, image);
    else if (path)
        cg_module_loaded_file(module, record->seq, path);
    else
        cg_module_of_library(module, record->seq, cg_record_arg(record, CG_ROLE_LIBRARY));
}

static uint64_t module_of(const struct cg_record *record)
{
    return cg_record_arg(record, CG_ROLE_MODULE) | cg_record_arg(record, CG_ROLE_LIBRARY);
}

void cg_before_unload(struct cg_call *call)
{
    (void)call;
    cg_kernels_expire();
}

int cg_after_unload(struct cg_call *call, int status)
{
    cg_kernels_expire();
    /* A dead context refuses it, and its fault may yet need the image. */
    if (status == CUDA_SUCCESS)
        cg_module_unloaded(module_of(call->record), call->record->seq);
    return status;
}

void cg_got_kernel(struct cg_record *record)
{
    uint64_t handle = cg_record_word(record, CG_ROLE_RESULT);
    const char *name = (const char *)cg_record_arg(record, CG_ROLE_NAME);

    if (name)
        cg_kernel_named(handle, name, module_of(record));
    else
        cg_kernel_aliased(handle, cg_record_arg(record, CG_ROLE_KERNEL));
}

void cg_set_kernel_attribute(struct cg_record *record)
{
    cg_kernel_note_attribute(cg_record_arg(record, CG_ROLE_KERNEL),
                             (unsigned)cg_record_arg(record, CG_ROLE_KEY),
                             (int)cg_record_arg(record, CG_ROLE_VALUE));
}

void cg_got_variable(struct cg_record *record)
{
    CUmodule module = (CUmodule)cg_record_arg(record, CG_ROLE_MODULE);
    CUlibrary library = (CUlibrary)cg_record_arg(record, CG_ROLE_LIBRARY);
    struct cg_variable variable = {cg_record_word(record, CG_ROLE_RESULT),
                                   cg_record_word(record, CG_ROLE_SIZE), cg_device_current(),
                                   (const char *)cg_record_arg(record, CG_ROLE_NAME)};

    /* The program need not ask for the size. */
    if (variable.address && !variable.size && module)
        CG_DRIVER(cuModuleGetGlobal_v2, NULL, &variable.size, module, variable.name);
    else if (variable.address && !variable.size)
        CG_DRIVER(cuLibraryGetGlobal, NULL, &variable.size, library, variable.name);
    if (variable.address && variable.size)
        cg_module_note_variable(module_of(record), variable);
}
