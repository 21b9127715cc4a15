#include "preload/frameworks/symbol_table.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* By its section, since patchelf leaves a wheel's build id at another offset than its address. */
static bool has_build_id(const struct cg_module *module, const char *file,
                         const Elf64_Shdr *sections, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sections[i].sh_type == SHT_NOTE &&
            memmem(file + sections[i].sh_offset, sections[i].sh_size, module->build_id,
                   module->build_id_size))
            return true;
    return false;
}

/* NULL if the file is no longer the one that was loaded. */
static const Elf64_Shdr *sections_of(const struct cg_module *module, const char *file, size_t size)
{
    const Elf64_Ehdr *header = (const void *)file;

    if (size < sizeof *header || header->e_shoff > size ||
        header->e_shnum * sizeof(Elf64_Shdr) > size - header->e_shoff)
        return NULL;

    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type != SHT_NOBITS &&
            (sections[i].sh_offset > size || sections[i].sh_size > size - sections[i].sh_offset))
            return NULL;

    bool is_same = module->build_id_size ? has_build_id(module, file, sections, header->e_shnum)
                                         : cg_stamp_matches(module->path, module->stamp.text);
    return is_same ? sections : NULL;
}

size_t cg_symbol_table_search(const struct cg_module *module, const char *part,
                              void *const *functions, size_t count)
{
    int descriptor = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    const char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);

    close(descriptor);
    if (file == MAP_FAILED)
        return count;

    const Elf64_Shdr *sections = sections_of(module, file, size);
    for (size_t i = 0; sections && i < ((const Elf64_Ehdr *)file)->e_shnum; i++) {
        const Elf64_Sym *symbol = (const void *)(file + sections[i].sh_offset);
        bool has_symbols = sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM;

        for (size_t left = has_symbols ? sections[i].sh_size / sizeof *symbol : 0; left--; symbol++)
            for (size_t at = 0; at < count && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC; at++)
                if ((uintptr_t)functions[at] == module->bias + symbol->st_value &&
                    strstr(file + sections[sections[i].sh_link].sh_offset + symbol->st_name, part))
                    count = at;
    }
    munmap((void *)file, size);
    return count;
}
