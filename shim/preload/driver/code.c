#include "preload/driver/code.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/instruction.h"
#include "base/map.h"
#include "base/util.h"
#include "preload/driver/mappings.h"
#include "preload/driver/memory.h"
#include "preload/host/peek.h"

#define TEXT_PREFIX ".text."
#define ENTRY_ALIGNMENT 128
/* Of a kernel's instructions, no more than one in this many is taken to be relocated. */
#define RELOCATED_SHARE 8
#define LONGEST_PART (64 << 20)
#define PAGE_BYTES 4096
#define LOWEST_POINTER 0x10000
#define POINTER_BITS 48
/* How much of each of libcuda's structures is searched for pointers, and how many of them. */
#define STRUCTURE_WORDS 128
#define MOST_STRUCTURES 131072

static void *copy_from_host(uint64_t address, uint64_t size)
{
    char *copy = size <= LONGEST_PART ? calloc(1, size + 1) : NULL;

    if (copy && cg_peek(copy, address, size))
        return copy;
    free(copy);
    return NULL;
}

static bool is_cubin(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_CUDA &&
           header->e_shentsize == sizeof(Elf64_Shdr) && header->e_shstrndx < header->e_shnum;
}

static bool find_text(uint64_t image, const Elf64_Ehdr *header, const char *kernel,
                      struct cg_code *code)
{
    uint64_t table_size = header->e_shnum * sizeof(Elf64_Shdr);
    Elf64_Shdr *sections = copy_from_host(image + header->e_shoff, table_size);
    const Elf64_Shdr *strings = sections ? &sections[header->e_shstrndx] : NULL;
    char *names = strings ? copy_from_host(image + strings->sh_offset, strings->sh_size) : NULL;

    *code = (struct cg_code){kernel, image,
                             CG_MAX(header->e_shoff + table_size,
                                    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr)),
                             0, 0};
    for (const Elf64_Shdr *each = sections; names && each < sections + header->e_shnum; each++) {
        const char *name = names + CG_MIN(each->sh_name, strings->sh_size);

        if (each->sh_type == SHT_PROGBITS)
            code->image_size = CG_MAX(code->image_size, each->sh_offset + each->sh_size);
        if (strncmp(name, TEXT_PREFIX, strlen(TEXT_PREFIX)) == 0 &&
            strcmp(name + strlen(TEXT_PREFIX), kernel) == 0) {
            code->text = image + each->sh_offset;
            code->text_size = each->sh_size;
        }
    }
    free(names);
    free(sections);
    return code->text_size != 0;
}

/* The next page may be unmapped. Returns the number of words. */
static size_t read_structure(uint64_t words[STRUCTURE_WORDS], uint64_t address)
{
    size_t whole = STRUCTURE_WORDS * sizeof *words;
    size_t on_page = PAGE_BYTES - address % PAGE_BYTES;

    if (cg_peek(words, address, whole))
        return STRUCTURE_WORDS;
    return on_page < whole && cg_peek(words, address, on_page) ? on_page / sizeof *words : 0;
}

static bool may_be_pointer(uint64_t word)
{
    return word >= LOWEST_POINTER && !(word >> POINTER_BITS) && word % sizeof word == 0;
}

/* Nearest first, so that the kernel's own module comes before another with a namesake. */
bool cg_code_find(const struct cg_kernel *kernel, int64_t deadline, struct cg_code *code)
{
    uint64_t *queue = kernel->name ? malloc(MOST_STRUCTURES * sizeof *queue) : NULL;
    struct cg_map queued = {0};
    size_t count = 0;
    bool is_found = false;

    if (queue)
        queue[count++] = kernel->handle;
    for (size_t next = 0; next < count && !is_found && cg_now() < deadline; next++) {
        union {
            uint64_t words[STRUCTURE_WORDS];
            Elf64_Ehdr header;
        } seen = {{0}};
        size_t words = read_structure(seen.words, queue[next]);

        if (is_cubin(&seen.header)) {
            is_found = find_text(queue[next], &seen.header, kernel->name, code);
            continue;
        }
        for (size_t i = 0; i < words && count < MOST_STRUCTURES; i++)
            if (may_be_pointer(seen.words[i]) && !cg_map_get(&queued, seen.words[i]) &&
                cg_map_put(&queued, seen.words[i], queue))
                queue[count++] = seen.words[i];
    }
    cg_map_clear(&queued, NULL);
    free(queue);
    return is_found;
}

/* Stops counting once there are more than `most`. */
static size_t count_differences(const char *one, const char *other, size_t size, size_t most)
{
    size_t count = 0;

    for (size_t at = 0; at + CG_INSTRUCTION_BYTES <= size && count <= most;
         at += CG_INSTRUCTION_BYTES)
        count += memcmp(one + at, other + at, CG_INSTRUCTION_BYTES) != 0;
    return count;
}

bool cg_code_matches(const struct cg_code *code, uint64_t pc, uint64_t *offset, size_t *differences)
{
    struct cg_driver_mapping mapping;
    uint64_t size = code->text_size;

    if (!cg_mappings_find(pc, &mapping))
        return false;

    /* All that the kernel could cover, within the memory object that has the instruction. */
    uint64_t before = CG_MIN(size - 1, mapping.offset);
    uint64_t span = before + CG_MIN(size, mapping.length);
    char *text = copy_from_host(code->text, size);
    char *loaded = text ? malloc(span) : NULL;
    size_t too_many = size / CG_INSTRUCTION_BYTES / RELOCATED_SHARE + 1;

    *differences = too_many;
    if (loaded && !cg_driver_read(pc - before, loaded, span)) {
        for (uint64_t at = pc % ENTRY_ALIGNMENT; at <= before; at += ENTRY_ALIGNMENT) {
            size_t count = before - at + size <= span
                               ? count_differences(text, loaded + before - at, size, *differences)
                               : too_many;

            if (count < *differences)
                *differences = count, *offset = at;
        }
    }
    free(loaded);
    free(text);
    return *differences < too_many;
}
