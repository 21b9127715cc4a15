#include "base/loaded.h"

#include <link.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

static int add_path(struct dl_phdr_info *info, size_t size, void *paths)
{
    (void)size;
    if (info->dlpi_name && info->dlpi_name[0])
        cg_text_append(paths, info->dlpi_name, strlen(info->dlpi_name) + 1);
    return 0;
}

void cg_loaded_visit(bool (*visit)(const char *path, void *context), void *context)
{
    struct cg_text paths = {0};

    /* Copied first: dlopen from inside dl_iterate_phdr takes the loader's locks in reverse. */
    dl_iterate_phdr(add_path, &paths);
    for (size_t at = 0; at < paths.length; at += strlen(paths.data + at) + 1)
        if (!visit(paths.data + at, context))
            break;
    cg_text_free(&paths);
}

struct search {
    uintptr_t address;
    size_t bytes;
};

static int measure_constant(struct dl_phdr_info *info, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    for (const ElfW(Phdr) *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++) {
        uintptr_t offset = search->address - info->dlpi_addr - each->p_vaddr;

        if (each->p_type == PT_LOAD && !(each->p_flags & PF_W) && offset < each->p_memsz)
            search->bytes = each->p_memsz - offset;
    }
    return search->bytes != 0;
}

size_t cg_loaded_constant_bytes(const void *address)
{
    struct search search = {(uintptr_t)address, 0};

    dl_iterate_phdr(measure_constant, &search);
    return search.bytes;
}

const char *cg_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool cg_is_cuda_library(const char *path)
{
    static const char *const stems[] = {
        "libcuda",       "libcudart",   "libcudnn",      "libcublas",   "libcublasLt",
        "libcufft",      "libcufile",   "libcupti",      "libcurand",   "libcusolver",
        "libcusolverMg", "libcusparse", "libcusparseLt", "libcutensor", "libnccl",
        "libnvJitLink",  "libnvidia",   "libnvrtc",      "libnvshmem",  "libnvvm",
    };
    const char *file = cg_file_name(path);
    size_t length = strcspn(file, ".-_");

    for (size_t i = 0; i < CG_COUNT(stems); i++)
        if (strlen(stems[i]) == length && strncmp(file, stems[i], length) == 0)
            /* libcuda_hook.so and the like are other people's interposers. */
            return file[length] != '_' || i != 0;
    return false;
}

const char *cg_path_in_packages(const char *path)
{
    const char *found = path ? strstr(path, "/site-packages/") : NULL;

    found = found || !path ? found : strstr(path, "/dist-packages/");
    return found ? strchr(found + 1, '/') + 1 : NULL;
}
