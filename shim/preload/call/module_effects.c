#include "preload/call/hooks.h"
#include "preload/state/modules.h"
#include "preload/state/variables.h"

void cg_loaded_module(struct cg_record *record)
{
    uint64_t module = cg_record_word(record, CG_ROLE_MODULE);
    struct cg_load load = {module ? module : cg_record_word(record, CG_ROLE_LIBRARY), record->seq,
                           !module};
    const void *image = (const void *)cg_record_arg(record, CG_ROLE_IMAGE);
    const char *path = (const char *)cg_record_arg(record, CG_ROLE_PATH);

    if (image)
        cg_module_loaded(load, image);
    else if (path)
        cg_module_loaded_file(load, path);
    else
        cg_module_of_library(load, cg_record_arg(record, CG_ROLE_LIBRARY));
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
    cg_variable_look_up(module_of(record), (const char *)cg_record_arg(record, CG_ROLE_NAME),
                        record->function->memory == CG_MEMORY_MANAGED ? CG_MANAGED_OF_LIBRARY
                        : cg_record_arg(record, CG_ROLE_LIBRARY)      ? CG_OF_LIBRARY
                                                                      : CG_OF_MODULE);
}
