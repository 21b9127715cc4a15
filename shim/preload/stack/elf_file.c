#include "preload/stack/elf_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

#define BUCKET_BYTES 4096
#define BUCKET_COUNT 65536

struct strings {
    const char *text;
    size_t size;
};

/* Functions chained by the page they start in: one pass builds it, where a sort would be slow. */
struct symbol_index {
    const Elf64_Sym *symbols;
    struct strings names;
    uint64_t longest_function;
    uint32_t *first; /* by bucket; symbol 0 is never a function, so 0 ends a chain */
    uint32_t *next;  /* by symbol */
};

struct cg_elf_file {
    const char *path;
    const char *bytes;
    struct cg_file_stamp stamp;
    struct symbol_index exported;
    struct symbol_index all;
    uint64_t line_table_size;
};

const char *cg_elf_read_build_id(const char *notes, const Elf64_Phdr *segment,
                                 struct cg_elf_identity *identity)
{
    size_t unit = segment->p_align == 8 ? 8 : 4;
    Elf64_Nhdr note;

    for (size_t at = 0; at + sizeof note <= segment->p_filesz;) {
        memcpy(&note, notes + at, sizeof note);
        size_t content = CG_ROUND_UP(at + sizeof note + note.n_namesz, unit);

        if (content + note.n_descsz > segment->p_filesz)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + at + sizeof note, "GNU", sizeof "GNU") == 0) {
            identity->build_id_size = CG_MIN(note.n_descsz, sizeof identity->build_id);
            memcpy(identity->build_id, notes + content, identity->build_id_size);
            return notes + content;
        }
        at = CG_ROUND_UP(content + note.n_descsz, unit);
    }
    return NULL;
}

static struct cg_file_stamp stamp_of(const struct stat *status)
{
    return (struct cg_file_stamp){status->st_ino, status->st_size,
                                  status->st_mtim.tv_sec * CG_SECOND + status->st_mtim.tv_nsec};
}

void cg_elf_stamp(const char *path, struct cg_elf_identity *identity)
{
    struct stat status;

    if (stat(path, &status) == 0)
        identity->stamp = stamp_of(&status);
}

static bool same_stamp(const struct cg_file_stamp *a, const struct cg_file_stamp *b)
{
    return a->inode == b->inode && a->size == b->size && a->modified == b->modified;
}

/* NULL unless the whole range is inside the file. */
static const void *range(const struct cg_elf_file *file, uint64_t offset, uint64_t size)
{
    uint64_t file_size = (uint64_t)file->stamp.size;

    return offset <= file_size && size <= file_size - offset ? file->bytes + offset : NULL;
}

static bool is_expected(const struct cg_elf_file *file, const Elf64_Ehdr *header,
                        const struct cg_elf_identity *expected)
{
    if (!expected->build_id_size)
        return same_stamp(&file->stamp, &expected->stamp);

    const Elf64_Phdr *segments = range(file, header->e_phoff, header->e_phnum * sizeof *segments);
    for (size_t i = 0; segments && i < header->e_phnum; i++) {
        const char *notes = range(file, segments[i].p_offset, segments[i].p_filesz);
        struct cg_elf_identity actual = {0};

        if (segments[i].p_type == PT_NOTE && notes &&
            cg_elf_read_build_id(notes, &segments[i], &actual))
            return memcmp(actual.build_id, expected->build_id, sizeof actual.build_id) == 0;
    }
    return false;
}

static struct strings strings_in(const struct cg_elf_file *file, const Elf64_Shdr *section)
{
    const char *text = range(file, section->sh_offset, section->sh_size);

    if (!text || !section->sh_size || text[section->sh_size - 1])
        return (struct strings){NULL, 0};
    return (struct strings){text, section->sh_size};
}

static const char *string_at(struct strings strings, size_t offset)
{
    return offset < strings.size ? strings.text + offset : "";
}

static void index_symbols(const struct cg_elf_file *file, const Elf64_Shdr *table,
                          const Elf64_Shdr *names, struct symbol_index *index)
{
    const Elf64_Sym *symbols = range(file, table->sh_offset, table->sh_size);
    size_t count = table->sh_size / sizeof *symbols;

    if (!symbols || count > UINT32_MAX || index->first)
        return;
    index->first = calloc(BUCKET_COUNT + count, sizeof *index->first);
    if (!index->first)
        return;
    index->next = index->first + BUCKET_COUNT;
    index->symbols = symbols;
    index->names = strings_in(file, names);
    for (uint32_t i = 1; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        uint32_t *first = &index->first[symbol->st_value / BUCKET_BYTES % BUCKET_COUNT];

        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
            continue;
        index->next[i] = *first;
        *first = i;
        index->longest_function = CG_MAX(index->longest_function, symbol->st_size);
    }
}

static void read_sections(struct cg_elf_file *file, const Elf64_Ehdr *header)
{
    const Elf64_Shdr *sections = range(file, header->e_shoff, header->e_shnum * sizeof *sections);

    if (!sections || header->e_shstrndx >= header->e_shnum)
        return;

    struct strings names = strings_in(file, &sections[header->e_shstrndx]);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const Elf64_Shdr *section = &sections[i];

        if (section->sh_link >= header->e_shnum)
            continue;
        if (section->sh_type == SHT_DYNSYM)
            index_symbols(file, section, &sections[section->sh_link], &file->exported);
        else if (section->sh_type == SHT_SYMTAB)
            index_symbols(file, section, &sections[section->sh_link], &file->all);
        else if (strcmp(string_at(names, section->sh_name), ".debug_line") == 0)
            file->line_table_size = section->sh_size;
    }
}

static bool map_file(struct cg_elf_file *file)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (descriptor < 0)
        return false;
    file->bytes = MAP_FAILED;
    if (fstat(descriptor, &status) == 0) {
        file->stamp = stamp_of(&status);
        file->bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    close(descriptor);
    return file->bytes != MAP_FAILED;
}

struct cg_elf_file *cg_elf_open(const char *path, const struct cg_elf_identity *expected)
{
    struct cg_elf_file *file = calloc(1, sizeof *file);

    if (!file)
        return NULL;
    file->path = path;
    if (!map_file(file)) {
        free(file);
        return NULL;
    }

    const Elf64_Ehdr *header = range(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || !is_expected(file, header, expected)) {
        cg_elf_close(file);
        return NULL;
    }
    read_sections(file, header);
    return file;
}

void cg_elf_close(struct cg_elf_file *file)
{
    munmap((void *)file->bytes, (size_t)file->stamp.size);
    free(file->exported.first);
    free(file->all.first);
    free(file);
}

bool cg_elf_is_unchanged(const struct cg_elf_file *file)
{
    struct cg_elf_identity now = {0};

    cg_elf_stamp(file->path, &now);
    return same_stamp(&now.stamp, &file->stamp);
}

static const char *function_in(const struct symbol_index *index, uint64_t address)
{
    uint64_t page = address / BUCKET_BYTES;
    uint64_t pages_to_search = CG_MIN(index->longest_function / BUCKET_BYTES + 2, BUCKET_COUNT);

    for (; index->first && pages_to_search > 0; pages_to_search--, page--) {
        for (uint32_t i = index->first[page % BUCKET_COUNT]; i; i = index->next[i]) {
            const Elf64_Sym *symbol = &index->symbols[i];

            /* The size matters: the nearest symbol before a stripped function is its neighbour. */
            if (address - symbol->st_value < symbol->st_size) {
                const char *name = string_at(index->names, symbol->st_name);

                return name[0] ? name : NULL;
            }
        }
    }
    return NULL;
}

const char *cg_elf_function_at(const struct cg_elf_file *file, uint64_t address)
{
    /* Of a function's aliases, the exported one is the one that people know. */
    const char *name = function_in(&file->exported, address);

    return name ? name : function_in(&file->all, address);
}

uint64_t cg_elf_line_table_size(const struct cg_elf_file *file)
{
    return file->line_table_size;
}
