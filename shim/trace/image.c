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

/* Moves `end` past a part of the image. False if that part lies outside `room`. */
static bool cover(uint64_t *end, uint64_t offset, uint64_t size, uint64_t room)
{
    *end = CG_MAX(*end, offset + size);
    return offset <= room && size <= room - offset;
}

static uint64_t cubin_size(const char *image, uint64_t room)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    uint64_t end = 0;

    if (!cover(&end, 0, sizeof header, room))
        return 0;
    memcpy(&header, image, sizeof header);
    if (!cover(&end, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, room) ||
        !cover(&end, header.e_shoff, header.e_shnum * sizeof section, room))
        return 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&section, image + header.e_shoff + i * sizeof section, sizeof section);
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

uint64_t cg_image_size(const void *image, uint64_t room)
{
    struct fat_header fat = {0};
    uint64_t end = 0;

    if (cg_image_is_cubin(image, room))
        return cubin_size(image, room);
    /* Text may end sooner, and neither magic number has a zero byte. */
    memcpy(&fat.magic, image, strnlen(image, CG_MIN(room, sizeof fat.magic)));
    if (fat.magic == CG_IMAGE_WRAPPER_MAGIC)
        return 0;
    if (fat.magic != FAT_MAGIC)
        return cover(&end, strnlen(image, room), 1, room) ? end : 0;
    if (room < sizeof fat)
        return 0;
    memcpy(&fat, image, sizeof fat);
    return cover(&end, fat.size, fat.following_bytes, room) && end >= sizeof fat ? end : 0;
}
