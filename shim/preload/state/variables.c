#include "preload/state/variables.h"

#include "preload/real/driver.h"
#include "preload/state/devices.h"
#include "preload/state/modules.h"
#include "trace/image.h"

#define MOST_UNASKED 256

void cg_variable_look_up(uint64_t module, const char *name, enum cg_lookup lookup)
{
    struct cg_variable variable = {.device = -1, .name = name};
    CUdeviceptr address = 0;
    size_t size = 0;

    if (lookup == CG_OF_MODULE)
        CG_DRIVER(cuModuleGetGlobal_v2, &address, &size, (CUmodule)module, name);
    else if (lookup == CG_OF_LIBRARY)
        CG_DRIVER(cuLibraryGetGlobal, &address, &size, (CUlibrary)module, name);
    else
        CG_DRIVER(cuLibraryGetManaged, &address, &size, (CUlibrary)module, name);
    if (!address || !size)
        return;
    variable.address = address;
    variable.size = size;
    if (lookup != CG_MANAGED_OF_LIBRARY)
        variable.device = cg_device_current();
    cg_module_note_variable(module, variable);
}

struct search {
    uint64_t module;
    enum cg_lookup lookup;
    int count;
};

static void look_up(const char *name, void *context)
{
    struct search *search = context;

    if (search->count++ < MOST_UNASKED)
        cg_variable_look_up(search->module, name, search->lookup);
}

void cg_variables_look_up_all(uint64_t module)
{
    bool is_library;

    if (!cg_module_begin_use(module, &is_library))
        return;

    struct cg_module_image image = cg_module_image(module, UINT64_MAX);
    if (image.address)
        cg_image_visit_variables(
            (const void *)image.address, image.size, look_up,
            &(struct search){module, is_library ? CG_OF_LIBRARY : CG_OF_MODULE, 0});
}
