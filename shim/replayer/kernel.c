#include "replayer/kernel.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replayer/ending.h"

#define MACHINE_CUDA 190
/* Its magic number, version and header size; the size of the rest follows. */
#define FAT_BINARY_START "\x50\xed\x55\xba\x01\x00\x10\x00"
#define FAT_BINARY_HEADER 16

struct kernel {
    const char *name;
    CUmodule module;
    CUfunction function;
    CUresult failure; /* the most telling so far */
};

static bool find_in(struct kernel *kernel, const void *image)
{
    CUresult status = CG_TRY(cuModuleLoadData, &kernel->module, image);

    if (status == CUDA_SUCCESS) {
        status = CG_TRY(cuModuleGetFunction, &kernel->function, kernel->module, kernel->name);
        if (status != CUDA_SUCCESS)
            CG_TRY(cuModuleUnload, kernel->module);
    }
    if (kernel->failure != CUDA_ERROR_NOT_FOUND)
        kernel->failure = status;
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cg_gpu_check("cuModuleLoadData", status);
    return status == CUDA_SUCCESS;
}

/* A program, a library or an object file has a fat binary for each of its sources. */
static bool find_in_fat_binaries(struct kernel *kernel, const char *at, const char *end)
{
    while ((at = memmem(at, (size_t)(end - at), FAT_BINARY_START, sizeof FAT_BINARY_START - 1)) &&
           end - at >= FAT_BINARY_HEADER) {
        uint64_t size;

        memcpy(&size, at + sizeof FAT_BINARY_START - 1, sizeof size);
        if (size > (uint64_t)(end - at - FAT_BINARY_HEADER))
            size = 0;
        if (size && find_in(kernel, at))
            return true;
        at += FAT_BINARY_HEADER + size;
    }
    return false;
}

static bool is_cubin(const char *bytes, size_t size)
{
    return size >= sizeof(Elf64_Ehdr) && memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
           ((const Elf64_Ehdr *)bytes)->e_machine == MACHINE_CUDA;
}

static bool find_in_file(struct kernel *kernel, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        cg_give_up(CG_REPLAY_FAILED, "%.200s cannot be read: %s", path, strerror(errno));

    size_t size = (size_t)status.st_size;
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    if (is_cubin(bytes, size))
        return find_in(kernel, bytes);
    if (strnlen(bytes, size) + 1 < size)
        return find_in_fat_binaries(kernel, bytes, bytes + size);

    char *text = strndup(bytes, size);
    bool is_found = strstr(text, ".target") && find_in(kernel, text);
    free(text);
    return is_found;
}

static _Noreturn void refuse(const struct kernel *kernel, const char *source)
{
    if (kernel->failure == CUDA_SUCCESS)
        cg_give_up(CG_REPLAY_FAILED,
                   "%.200s holds no GPU code: it is no cubin or PTX, and has no fat binary",
                   source);
    if (kernel->failure == CUDA_ERROR_NOT_FOUND)
        cg_give_up(CG_REPLAY_FAILED, "%.120s has no kernel named %.160s", source, kernel->name);
    if (kernel->failure == CUDA_ERROR_NO_BINARY_FOR_GPU)
        cg_give_up(CG_REPLAY_FAILED, "%.200s has no code for this GPU's architecture", source);
    cg_give_up(CG_REPLAY_FAILED, "the driver refused %.200s with %s", source,
               cg_gpu_error_name(kernel->failure));
}

/* With other parameters, a rebuilt kernel would be run on nonsense. Old drivers cannot tell. */
static void compare_parameters(CUfunction function, const struct cg_bundle *bundle)
{
    for (size_t i = 0; bundle->param_count && i <= bundle->param_count; i++) {
        size_t offset = 0;
        size_t size = 0;
        CUresult status = CG_TRY(cuFuncGetParamInfo, function, i, &offset, &size);
        bool is_same = i == bundle->param_count
                           ? status != CUDA_SUCCESS
                           : offset == bundle->params[i].offset && size == bundle->params[i].size;

        if (!is_same && status != CUDA_ERROR_NOT_SUPPORTED)
            cg_give_up(CG_REPLAY_FAILED,
                       "the new kernel's parameters differ from the saved ones, from number %zu on",
                       i + 1);
    }
}

/* A rebuilt module may lack some, or have them smaller. */
static void restore_variables(CUmodule module, const struct cg_bundle *bundle)
{
    for (size_t i = 0; i < bundle->variable_count; i++) {
        const struct cg_bundle_variable *variable = &bundle->variables[i];
        CUdeviceptr address = 0;
        size_t size = 0;

        if (CG_TRY(cuModuleGetGlobal_v2, &address, &size, module, variable->name) == CUDA_SUCCESS &&
            variable->offset < size)
            CG_MUST(cuMemcpyHtoD_v2, address + variable->offset, variable->bytes.data,
                    CG_MIN(variable->bytes.size, size - variable->offset));
    }
}

CUfunction cg_kernel_load(const struct cg_order *order, const struct cg_bundle *bundle)
{
    struct kernel kernel = {.name = order->kernel[0] ? order->kernel : bundle->kernel};

    if (order->image[0] && !find_in_file(&kernel, order->image))
        refuse(&kernel, order->image);
    if (!order->image[0] && !find_in(&kernel, bundle->image.data))
        refuse(&kernel, "the saved module");
    if (order->image[0] || order->kernel[0])
        compare_parameters(kernel.function, bundle);
    /* One that matters and is refused makes the launch fail, which says more. */
    for (size_t i = 0; i < bundle->function_attributes.count; i++)
        CG_TRY(cuFuncSetAttribute, kernel.function, bundle->function_attributes.items[i].id,
               (int32_t)bundle->function_attributes.items[i].value[0]);
    restore_variables(kernel.module, bundle);
    return kernel.function;
}
