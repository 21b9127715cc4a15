/* Modules give functions, which belong to a context; libraries give kernels, which do not. */
#include <elf.h>
#include <unistd.h>

#include "internal.h"

#define VARIABLE_BYTES 64

struct CUmod_st {
    CUcontext context;
    char *cubin; /* a copy, as the real driver keeps; NULL for any other image */
    CUdeviceptr variable;
};

static char *copy_if_cubin(const void *image)
{
    const Elf64_Ehdr *header = image;

    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return NULL;
    size_t sections_end = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    size_t segments_end = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr);
    size_t bytes = sections_end > segments_end ? sections_end : segments_end;
    return memcpy(allocate_zeroed(bytes), image, bytes);
}

static CUdeviceptr add_device_memory(const void *content, size_t bytes)
{
    struct region *region =
        region_add(DEVICE, address_find_free(bytes, 512), bytes, backing_new(bytes));

    if (content)
        memcpy(region->backing, content, bytes);
    module_region_mapped(region);
    return region->base;
}

/* Puts a kernel's instructions into device memory. They are only ever read. */
static CUdeviceptr load_code(const char *cubin, const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(cubin + header->e_shoff);
    const char *names = cubin + sections[header->e_shstrndx].sh_offset;

    for (const Elf64_Shdr *each = sections; each < sections + header->e_shnum; each++) {
        const char *section = names + each->sh_name;
        if (strncmp(section, ".text.", 6) == 0 && strcmp(section + 6, name) == 0)
            return add_device_memory(cubin + each->sh_offset, each->sh_size);
    }
    return 0;
}

static CUresult find_or_add(enum handle_kind kind, void *owner, CUcontext context, const char *name,
                            CUfunction *result)
{
    REQUIRE(name && result, INVALID_VALUE);
    FOR_EACH_HANDLE(kind, CUfunction, known)
    {
        if (known->owner == owner && known->context == context && strcmp(known->name, name) == 0) {
            *result = known;
            return CUDA_SUCCESS;
        }
    }
    const struct behaviour *behaviour = behaviour_find(name);
    REQUIRE(behaviour, NOT_FOUND);
    REQUIRE(!strstr(name, "unloadable"), NO_BINARY_FOR_GPU);
    *result = handle_new(kind, sizeof(**result));
    **result = (struct CUfunc_st){strdup(name), behaviour, owner, context, 0};
    if (handle_is(MODULE, owner) && ((CUmodule)owner)->cubin)
        (*result)->entry = load_code(((CUmodule)owner)->cubin, name);
    return CUDA_SUCCESS;
}

static CUresult unload(enum handle_kind owner_kind, void *owner)
{
    REQUIRE(handle_is(owner_kind, owner), INVALID_HANDLE);
    for (enum handle_kind kind = FUNCTION; kind <= KERNEL; kind++) {
        FOR_EACH_HANDLE(kind, CUfunction, function)
        {
            if (function->owner == owner) {
                free(function->name);
                handle_free(kind, function);
            }
        }
    }
    if (owner_kind == MODULE)
        free(((CUmodule)owner)->cubin);
    handle_free(owner_kind, owner);
    return CUDA_SUCCESS;
}

API(cuModuleLoadData, , 2000, CUmodule *module, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(module && image, INVALID_VALUE);
    *module = handle_new(MODULE, sizeof(**module));
    **module = (struct CUmod_st){context_current(), copy_if_cubin(image), 0};
    return CUDA_SUCCESS;
}

static CUresult add_empty_module(CUmodule *module)
{
    REQUIRE(module, INVALID_VALUE);
    *module = handle_new(MODULE, sizeof(**module));
    **module = (struct CUmod_st){.context = context_current()};
    return CUDA_SUCCESS;
}

API(cuModuleLoad, , 2000, CUmodule *module, const char *path)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(path && access(path, R_OK) == 0, FILE_NOT_FOUND);
    return add_empty_module(module);
}

API(cuLibraryGetModule, , 12000, CUmodule *module, CUlibrary library)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle_is(LIBRARY, library), INVALID_HANDLE);
    return add_empty_module(module);
}

API(cuModuleGetGlobal, _v2, 3020, CUdeviceptr *address, size_t *bytes, CUmodule module,
    const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle_is(MODULE, module), INVALID_HANDLE);
    REQUIRE(name && strcmp(name, "fake_variable") == 0, NOT_FOUND);
    if (!module->variable)
        module->variable = add_device_memory(NULL, VARIABLE_BYTES);
    if (address)
        *address = module->variable;
    if (bytes)
        *bytes = VARIABLE_BYTES;
    return CUDA_SUCCESS;
}

API(cuModuleGetFunction, , 2000, CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle_is(MODULE, module), INVALID_HANDLE);
    return find_or_add(FUNCTION, module, module->context, name, function);
}

API(cuModuleUnload, , 2000, CUmodule module)
{
    ENTER(NEEDS_CONTEXT);
    return unload(MODULE, module);
}

API(cuLibraryLoadData, , 12000, CUlibrary *library, const void *image,
    CUjit_option *jit_options UNUSED, void **jit_values UNUSED, unsigned jit_count UNUSED,
    CUlibraryOption *options UNUSED, void **values UNUSED, unsigned count UNUSED)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(library && image, INVALID_VALUE);
    *library = handle_new(LIBRARY, 0);
    return CUDA_SUCCESS;
}

API(cuLibraryGetKernel, , 12000, CUkernel *kernel, CUlibrary library, const char *name)
{
    ENTER(NEEDS_HEALTH);
    CUfunction found;
    REQUIRE(kernel, INVALID_VALUE);
    REQUIRE(handle_is(LIBRARY, library), INVALID_HANDLE);
    TRY(find_or_add(KERNEL, library, NULL, name, &found));
    *kernel = (CUkernel)found;
    return CUDA_SUCCESS;
}

API(cuLibraryUnload, , 12000, CUlibrary library)
{
    ENTER(NEEDS_HEALTH);
    return unload(LIBRARY, library);
}

API(cuKernelGetFunction, , 12000, CUfunction *function, CUkernel kernel)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle_is(KERNEL, kernel), INVALID_HANDLE);
    CUfunction source = (CUfunction)kernel;
    return find_or_add(FUNCTION, source->owner, context_current(), source->name, function);
}

static CUresult check_function(enum handle_kind kind, CUfunction function)
{
    REQUIRE(handle_is(kind, function), INVALID_HANDLE);
    return function->context ? context_check(function->context) : CUDA_SUCCESS;
}

API(cuFuncSetAttribute, , 9000, CUfunction function, CUfunction_attribute attribute UNUSED,
    int value UNUSED)
{
    ENTER(NEEDS_HEALTH);
    return check_function(FUNCTION, function);
}

static CUresult get_name(enum handle_kind kind, CUfunction function, const char **name)
{
    TRY(check_function(kind, function));
    REQUIRE(name, INVALID_VALUE);
    *name = function->name;
    return CUDA_SUCCESS;
}

static CUresult get_param(enum handle_kind kind, CUfunction function, size_t index, size_t *offset,
                          size_t *bytes)
{
    TRY(check_function(kind, function));
    REQUIRE(offset && index < function->behaviour->param_count, INVALID_VALUE);
    *offset = function->behaviour->params[index].offset;
    if (bytes)
        *bytes = function->behaviour->params[index].bytes;
    return CUDA_SUCCESS;
}

API(cuFuncGetName, , 12030, const char **name, CUfunction function)
{
    ENTER(NEEDS_HEALTH);
    return get_name(FUNCTION, function, name);
}

API(cuKernelGetName, , 12030, const char **name, CUkernel kernel)
{
    ENTER(NEEDS_HEALTH);
    return get_name(KERNEL, (CUfunction)kernel, name);
}

API(cuFuncGetParamInfo, , 12040, CUfunction function, size_t index, size_t *offset, size_t *bytes)
{
    ENTER(NEEDS_HEALTH);
    return get_param(FUNCTION, function, index, offset, bytes);
}

API(cuKernelGetParamInfo, , 12040, CUkernel kernel, size_t index, size_t *offset, size_t *bytes)
{
    ENTER(NEEDS_HEALTH);
    return get_param(KERNEL, (CUfunction)kernel, index, offset, bytes);
}
