#include "trace/image.h"

#include <elf.h>
#include <string.h>

#include "base/util.h"

#define FAT_MAGIC 0xba55ed50

struct fat_header {
    uint32_t magic;
    uint16_t version;
    uint16_t size;
    uint64_t following_bytes;
};

/* A fat binary is a row of these, each followed by PTX or a cubin, which may be compressed. */
struct fat_entry {
    uint32_t kind;
    uint32_t size;
    uint64_t following_bytes;
};

/* Moves `end` past a part of the image. False if that part lies outside `room`. */
static bool cover(uint64_t *end, uint64_t offset, uint64_t size, uint64_t room)
{
    *end = CG_MAX(*end, offset + size);
    return offset <= room && size <= room - offset;
}

/* An image need not be aligned. */
static Elf64_Ehdr header_of(const char *cubin)
{
    Elf64_Ehdr header;

    memcpy(&header, cubin, sizeof header);
    return header;
}

/* One of zeros if there is no such section. */
static Elf64_Shdr section_at(const char *cubin, size_t index)
{
    Elf64_Ehdr header = header_of(cubin);
    Elf64_Shdr section = {0};

    if (index < header.e_shnum)
        memcpy(&section, cubin + header.e_shoff + index * sizeof section, sizeof section);
    return section;
}

static uint64_t cubin_size(const char *cubin, uint64_t room)
{
    uint64_t end = 0;

    if (!cover(&end, 0, sizeof(Elf64_Ehdr), room))
        return 0;

    Elf64_Ehdr header = header_of(cubin);
    if (!cover(&end, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, room) ||
        !cover(&end, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), room))
        return 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_at(cubin, i);

        /* Some of NVIDIA's own types have a size and no contents, as shared memory does. */
        if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC &&
            !cover(&end, section.sh_offset, section.sh_size, room))
            return 0;
    }
    return end;
}

bool cg_image_is_cubin(const void *image, uint64_t room)
{
    return room >= SELFMAG && strncmp(image, ELFMAG, SELFMAG) == 0;
}

/* Text may end sooner, and neither magic number has a zero byte. */
static uint32_t magic_of(const void *image, uint64_t room)
{
    uint32_t magic = 0;

    memcpy(&magic, image, strnlen(image, CG_MIN(room, sizeof magic)));
    return magic;
}

uint64_t cg_image_size(const void *image, uint64_t room)
{
    uint32_t magic = magic_of(image, room);
    struct fat_header fat;
    uint64_t end = 0;

    if (cg_image_is_cubin(image, room))
        return cubin_size(image, room);
    if (magic == CG_IMAGE_WRAPPER_MAGIC)
        return 0;
    if (magic != FAT_MAGIC)
        return cover(&end, strnlen(image, room), 1, room) ? end : 0;
    if (room < sizeof fat)
        return 0;
    memcpy(&fat, image, sizeof fat);
    return cover(&end, fat.size, fat.following_bytes, room) && end >= sizeof fat ? end : 0;
}

/* The first that is not compressed, or NULL. All architectures have the same variables. */
static const char *plain_cubin(const char *image, uint64_t size)
{
    struct fat_header fat;
    struct fat_entry entry;
    uint64_t end = 0;

    if (cg_image_is_cubin(image, size))
        return cubin_size(image, size) ? image : NULL;
    if (size < sizeof fat || magic_of(image, size) != FAT_MAGIC)
        return NULL;
    memcpy(&fat, image, sizeof fat);
    for (uint64_t at = fat.size; at + sizeof entry <= size; at = end) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.size < sizeof entry || !cover(&end, at + entry.size, entry.following_bytes, size))
            return NULL;

        const char *content = image + at + entry.size;
        if (cg_image_is_cubin(content, entry.following_bytes))
            return cubin_size(content, entry.following_bytes) ? content : NULL;
    }
    return NULL;
}

/* "" unless the table has a whole string there. */
static const char *string_at(const char *cubin, Elf64_Shdr table, uint64_t offset)
{
    return table.sh_type == SHT_STRTAB && offset < table.sh_size &&
                   memchr(cubin + table.sh_offset + offset, 0, table.sh_size - offset)
               ? cubin + table.sh_offset + offset
               : "";
}

void cg_image_visit_variables(const void *image, uint64_t size,
                              void (*visit)(const char *name, void *context), void *context)
{
    const char *cubin = plain_cubin(image, size);
    Elf64_Shdr symbols = {0};
    size_t zeroed = 0;
    size_t initialised = 0;
    bool holds_addresses = false;

    for (size_t i = 0; cubin && i < header_of(cubin).e_shnum; i++) {
        Elf64_Shdr section = section_at(cubin, i);
        const char *name =
            string_at(cubin, section_at(cubin, header_of(cubin).e_shstrndx), section.sh_name);

        if (section.sh_type == SHT_SYMTAB)
            symbols = section;
        else if (strcmp(name, ".nv.global") == 0)
            zeroed = i;
        else if (strcmp(name, ".nv.global.init") == 0)
            initialised = i;
        else if (strcmp(name, ".rela.nv.global.init") == 0 ||
                 strcmp(name, ".rel.nv.global.init") == 0)
            holds_addresses = true;
    }
    for (uint64_t at = 0; at + sizeof(Elf64_Sym) <= symbols.sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;

        memcpy(&symbol, cubin + symbols.sh_offset + at, sizeof symbol);
        /* The C++ library's headers leave dozens of empty objects, of one byte, in a module. */
        if (symbol.st_size <= 1 || !symbol.st_shndx ||
            (symbol.st_shndx != zeroed && (symbol.st_shndx != initialised || holds_addresses)))
            continue;

        const char *name = string_at(cubin, section_at(cubin, symbols.sh_link), symbol.st_name);
        /* The compiler's names for strings. */
        if (*name && *name != '$' && !strstr(name, "__unnamed_"))
            visit(name, context);
    }
}
