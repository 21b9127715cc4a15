#include "explain/cubin.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "explain/demangle.h"
#include "explain/libdw.h"

/* An entry of .nv.info.KERNEL has a format, an attribute, and a value or the size of one. */
#define SIZED_FORMAT 4
#define EXTERNS_ATTRIBUTE 0x0f
/* From Hopper on, the driver's own share is counted into each kernel's shared memory. */
#define RESERVING_ARCHITECTURE 90
#define RESERVED_SHARED_BYTES 1024
#define NEWER_ABI 8
/* Where the lines of other kernels are put, which would all start at 0 too. */
#define ELSEWHERE (UINT64_C(1) << 40)

struct cubin {
    Elf *elf;
    Elf_Data *symbols;
    size_t symbol_names;
    GElf_Sym kernel;
};

static const struct cg_libdw *dw;

static Elf_Scn *find_section(Elf *elf, const char *prefix, const char *suffix, GElf_Shdr *header)
{
    size_t names = 0;

    dw->elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = dw->elf_nextscn(elf, section));) {
        const char *name =
            dw->gelf_getshdr(section, header) ? dw->elf_strptr(elf, names, header->sh_name) : NULL;

        if (name && strncmp(name, prefix, strlen(prefix)) == 0 &&
            strcmp(name + strlen(prefix), suffix) == 0)
            return section;
    }
    return NULL;
}

static Elf_Data *data_of(Elf *elf, const char *prefix, const char *suffix)
{
    Elf_Data *data = dw->elf_getdata(find_section(elf, prefix, suffix, &(GElf_Shdr){0}), NULL);

    return data && data->d_buf ? data : NULL;
}

/* Returns its name, or NULL past the last. */
static const char *symbol_at(const struct cubin *cubin, uint64_t index, GElf_Sym *symbol)
{
    if (index > INT32_MAX || !dw->gelf_getsym(cubin->symbols, (int)index, symbol))
        return NULL;
    return dw->elf_strptr(cubin->elf, cubin->symbol_names, symbol->st_name);
}

static bool find_kernel(struct cubin *cubin, const char *wanted)
{
    GElf_Shdr header = {0};
    const char *name;

    cubin->symbols = dw->elf_getdata(find_section(cubin->elf, ".symtab", "", &header), NULL);
    cubin->symbol_names = header.sh_link;
    for (uint64_t i = 0; (name = symbol_at(cubin, i, &cubin->kernel)); i++)
        if (strcmp(name, wanted) == 0 && GELF_ST_TYPE(cubin->kernel.st_info) == STT_FUNC)
            return true;
    return false;
}

static uint64_t static_shared_bytes(Elf *elf, const char *kernel)
{
    GElf_Ehdr file;
    GElf_Shdr header;

    if (!dw->gelf_getehdr(elf, &file) || !find_section(elf, ".nv.shared.", kernel, &header))
        return 0;

    unsigned architecture = file.e_flags >> (file.e_ident[EI_ABIVERSION] < NEWER_ABI ? 0 : 8) & 255;
    return architecture >= RESERVING_ARCHITECTURE && header.sh_size >= RESERVED_SHARED_BYTES
               ? header.sh_size - RESERVED_SHARED_BYTES
               : header.sh_size;
}

static bool lists_malloc(const struct cubin *cubin, const char *indices, size_t size)
{
    for (uint32_t index; size >= sizeof index; indices += sizeof index, size -= sizeof index) {
        memcpy(&index, indices, sizeof index);

        const char *name = symbol_at(cubin, index, &(GElf_Sym){0});
        if (name && strcmp(name, "malloc") == 0)
            return true;
    }
    return false;
}

static bool calls_malloc(const struct cubin *cubin, const char *kernel)
{
    const Elf_Data *data = data_of(cubin->elf, ".nv.info.", kernel);
    struct {
        uint8_t format, attribute;
        uint16_t size;
    } entry;

    for (size_t at = 0; data && at + sizeof entry <= data->d_size;) {
        memcpy(&entry, (const char *)data->d_buf + at, sizeof entry);
        at += sizeof entry;
        if (entry.format != SIZED_FORMAT)
            continue;
        if (entry.attribute == EXTERNS_ATTRIBUTE &&
            lists_malloc(cubin, (const char *)data->d_buf + at,
                         CG_MIN(entry.size, data->d_size - at)))
            return true;
        at += entry.size;
    }
    return false;
}

/* A device function that was not inlined follows in the kernel's section, as $KERNEL$FUNCTION. */
static const char *function_at(const struct cubin *cubin, const char *kernel, uint64_t offset)
{
    const char *name;
    GElf_Sym symbol;

    for (uint64_t i = 0; (name = symbol_at(cubin, i, &symbol)); i++)
        if (name[0] == '$' && symbol.st_shndx == cubin->kernel.st_shndx &&
            cubin->kernel.st_value + offset - symbol.st_value < symbol.st_size)
            return strrchr(name, '$') + 1;
    return kernel;
}

static void relocate(const struct cubin *cubin, Elf_Data *lines, GElf_Rela relocation)
{
    GElf_Sym symbol;
    uint64_t address = ELSEWHERE;

    if (symbol_at(cubin, GELF_R_SYM(relocation.r_info), &symbol) &&
        symbol.st_shndx == cubin->kernel.st_shndx)
        address = symbol.st_value - cubin->kernel.st_value + (uint64_t)relocation.r_addend;
    if (lines->d_size >= sizeof address && relocation.r_offset <= lines->d_size - sizeof address)
        memcpy((char *)lines->d_buf + relocation.r_offset, &address, sizeof address);
}

/* libdw does not know CUDA's relocations. Afterwards an address is an offset into the kernel. */
static bool relocate_lines(const struct cubin *cubin)
{
    Elf_Data *lines = data_of(cubin->elf, ".debug_line", "");
    Elf_Data *with_addends = data_of(cubin->elf, ".rela.debug_line", "");
    Elf_Data *without = data_of(cubin->elf, ".rel.debug_line", "");
    GElf_Rela long_form;
    GElf_Rel short_form;

    for (int i = 0; lines && dw->gelf_getrela(with_addends, i, &long_form); i++)
        relocate(cubin, lines, long_form);
    for (int i = 0; lines && dw->gelf_getrel(without, i, &short_form); i++)
        relocate(cubin, lines, (GElf_Rela){short_form.r_offset, short_form.r_info, 0});
    return lines && (with_addends || without);
}

static bool is_toolkits(const char *file)
{
    static const char *const places[] = {"/targets/", "/cuda/include/", "/triton/language/"};

    return CG_CONTAINS_ANY(file, places);
}

/* An inlined call has a row for each level, innermost last. The toolkit's own tell the least. */
static Dwarf_Line *line_at(Dwarf_Lines *lines, size_t count, uint64_t offset)
{
    Dwarf_Line *found = NULL;
    Dwarf_Addr found_at = 0;

    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dw->dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        bool is_end;

        if (dw->dwarf_lineaddr(line, &address) || address > offset ||
            dw->dwarf_lineendsequence(line, &is_end))
            break;
        if (is_end)
            found = NULL;
        else if (!found || address > found_at || !is_toolkits(dw->dwarf_linesrc(line, NULL, NULL)))
            found = line, found_at = address;
    }
    return found;
}

static void set_line(cJSON *json, const struct cubin *cubin, uint64_t offset)
{
    Dwarf *dwarf =
        relocate_lines(cubin) ? dw->dwarf_begin_elf(cubin->elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Line *line = NULL;
    Dwarf_Lines *lines;
    size_t count;
    int number = 0;

    for (Dwarf_Off at = 0;
         dwarf && !line &&
         dw->dwarf_next_lines(dwarf, at, &at, &unit, NULL, NULL, &lines, &count) == 0;)
        line = line_at(lines, count, offset);
    if (line && dw->dwarf_lineno(line, &number) == 0 && number > 0) {
        cg_json_set(json, "file", cg_json_string(dw->dwarf_linesrc(line, NULL, NULL)));
        cg_json_set(json, "line", cg_json_signed(number));
    }
    dw->dwarf_end(dwarf);
}

cJSON *cg_cubin_describe(char *image, size_t size, const char *symbol, uint64_t offset)
{
    struct cubin cubin = {0};
    cJSON *json = NULL;

    dw = cg_libdw();
    if (!dw || dw->elf_version(EV_CURRENT) == EV_NONE)
        return NULL;
    cubin.elf = dw->elf_memory(image, size);
    if (find_kernel(&cubin, symbol)) {
        char *function =
            cg_demangle(offset == CG_NO_OFFSET ? symbol : function_at(&cubin, symbol, offset));

        json = cg_json_object();
        cg_json_set(json, "function", cg_json_string(function));
        cg_json_set(json, "static_shared_bytes",
                    cg_json_unsigned(static_shared_bytes(cubin.elf, symbol)));
        cg_json_set(json, "calls_malloc", cg_json_bool(calls_malloc(&cubin, symbol)));
        if (offset != CG_NO_OFFSET)
            set_line(json, &cubin, offset);
        free(function);
    }
    dw->elf_end(cubin.elf);
    return json;
}
