#include "explain/code/cubin.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "explain/code/demangle.h"
#include "explain/code/libdw.h"

/* An entry of .nv.info.KERNEL has a format, an attribute, and a value or the size of one. */
#define SIZED_FORMAT 4
#define EXTERNS_ATTRIBUTE 0x0f
/* From Hopper on, the driver's own share is counted into each kernel's shared memory. */
#define RESERVING_ARCHITECTURE 90
#define RESERVED_SHARED_BYTES 1024
#define NEWER_ABI 8
/* Where the lines of other kernels are put, which would all start at 0 too. */
#define ELSEWHERE (UINT64_C(1) << 40)
#define MOST_CALLERS 16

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

/* It is closed with close_cubin either way. */
static bool open_cubin(struct cubin *cubin, char *image, size_t size)
{
    GElf_Shdr header = {0};

    *cubin = (struct cubin){0};
    dw = cg_libdw();
    if (!dw || dw->elf_version(EV_CURRENT) == EV_NONE)
        return false;
    cubin->elf = dw->elf_memory(image, size);
    cubin->symbols = dw->elf_getdata(find_section(cubin->elf, ".symtab", "", &header), NULL);
    cubin->symbol_names = header.sh_link;
    return cubin->symbols;
}

static void close_cubin(struct cubin *cubin)
{
    if (cubin->elf)
        dw->elf_end(cubin->elf);
}

static bool find_kernel(struct cubin *cubin, const char *wanted)
{
    const char *name;

    for (uint64_t i = 0; (name = symbol_at(cubin, i, &cubin->kernel)); i++)
        if (strcmp(name, wanted) == 0 && GELF_ST_TYPE(cubin->kernel.st_info) == STT_FUNC)
            return true;
    return false;
}

static unsigned architecture_of(Elf *elf)
{
    GElf_Ehdr file;

    if (!dw->gelf_getehdr(elf, &file))
        return 0;
    return file.e_flags >> (file.e_ident[EI_ABIVERSION] < NEWER_ABI ? 0 : 8) & 255;
}

static uint64_t static_shared_bytes(Elf *elf, const char *kernel)
{
    GElf_Shdr header;

    if (!find_section(elf, ".nv.shared.", kernel, &header))
        return 0;
    return architecture_of(elf) >= RESERVING_ARCHITECTURE && header.sh_size >= RESERVED_SHARED_BYTES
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

bool cg_is_toolkit_source(const char *file)
{
    static const char *const places[] = {"/targets/", "/cuda/include/", "/triton/language/",
                                         "/cupy/_core/include/", "/nvidia/cu"};

    return CG_CONTAINS_ANY(file, places);
}

/* The rows of a line table, of which those from `first` on are of one stretch of code. */
struct rows {
    Dwarf *dwarf;
    Dwarf_Lines *lines;
    size_t count;
    size_t first;
};

/* An inlined call has a row for each level, innermost last. */
static Dwarf_Line *line_at(struct rows *rows, uint64_t offset)
{
    Dwarf_Line *found = NULL;

    rows->first = 0;
    for (size_t i = 0; i < rows->count; i++) {
        Dwarf_Line *line = dw->dwarf_onesrcline(rows->lines, i);
        Dwarf_Addr address;
        bool is_end;

        if (dw->dwarf_lineaddr(line, &address) || address > offset ||
            dw->dwarf_lineendsequence(line, &is_end))
            break;
        found = is_end ? NULL : line;
        if (is_end)
            rows->first = i + 1;
    }
    return found;
}

/* The file counts a caller's row from the start of its stretch, and libdw from the table's. */
static Dwarf_Line *caller_of(const struct rows *rows, Dwarf_Line *line)
{
    Dwarf_Line *named = dw->dwarf_linecontext ? dw->dwarf_linecontext(rows->lines, line) : NULL;

    for (size_t i = 0; named && i < rows->count; i++)
        if (dw->dwarf_onesrcline(rows->lines, i) == named)
            return dw->dwarf_onesrcline(rows->lines, rows->first + i);
    return NULL;
}

static void set_function(cJSON *frame, const char *symbol)
{
    char *function = cg_demangle(symbol);

    cg_json_set(frame, "function", cg_json_string(function));
    free(function);
}

void cg_pass_over_toolkit(cJSON *place)
{
    static const char *const members[] = {"function", "file", "line"};
    cJSON *callers = cg_json_get(place, "callers");

    while (cg_json_first(callers) && cg_is_toolkit_source(cg_json_text(place, "file"))) {
        cJSON *caller = cg_json_take(callers, callers->child);

        for (size_t i = 0; i < CG_COUNT(members); i++) {
            cg_json_remove(place, members[i]);
            cg_json_set(place, members[i], cg_json_take(caller, cg_json_get(caller, members[i])));
        }
        cg_json_delete(caller);
    }
    if (!cg_json_first(callers))
        cg_json_remove(place, "callers");
}

static void set_frames(cJSON *json, const struct rows *rows, Dwarf_Line *line,
                       const char *outermost)
{
    for (int i = 0; line && i <= MOST_CALLERS; i++, line = caller_of(rows, line)) {
        const char *file = dw->dwarf_linesrc(line, NULL, NULL);
        const char *inlined =
            caller_of(rows, line) ? dw->dwarf_linefunctionname(rows->dwarf, line) : NULL;
        bool is_first = !cg_json_get(json, "file");
        int number = 0;

        if (dw->dwarf_lineno(line, &number) != 0 || number <= 0)
            continue;

        cJSON *frame =
            is_first ? json : cg_json_push(cg_json_list(json, "callers"), cg_json_object());
        set_function(frame, inlined ? inlined : outermost);
        cg_json_set(frame, "file", cg_json_string(file));
        cg_json_set(frame, "line", cg_json_signed(number));
    }
}

static void set_line(cJSON *json, const struct cubin *cubin, const char *function, uint64_t offset)
{
    struct rows rows = {.dwarf = relocate_lines(cubin)
                                     ? dw->dwarf_begin_elf(cubin->elf, DWARF_C_READ, NULL)
                                     : NULL};
    Dwarf_CU *unit = NULL;
    Dwarf_Line *line = NULL;

    for (Dwarf_Off at = 0; rows.dwarf && !line &&
                           dw->dwarf_next_lines(rows.dwarf, at, &at, &unit, NULL, NULL, &rows.lines,
                                                &rows.count) == 0;)
        line = line_at(&rows, offset);
    set_frames(json, &rows, line, function);
    cg_pass_over_toolkit(json);
    dw->dwarf_end(rows.dwarf);
}

cJSON *cg_cubin_describe(char *image, size_t size, const char *symbol, uint64_t offset)
{
    struct cubin cubin;
    cJSON *json = NULL;

    if (open_cubin(&cubin, image, size) && find_kernel(&cubin, symbol)) {
        const char *function =
            offset == CG_NO_OFFSET ? symbol : function_at(&cubin, symbol, offset);

        json = cg_json_object();
        set_function(json, function);
        cg_json_set(json, "static_shared_bytes",
                    cg_json_unsigned(static_shared_bytes(cubin.elf, symbol)));
        cg_json_set(json, "calls_malloc", cg_json_bool(calls_malloc(&cubin, symbol)));
        if (offset != CG_NO_OFFSET)
            set_line(json, &cubin, function, offset);
    }
    close_cubin(&cubin);
    return json;
}

char *cg_cubin_symbol_at(char *image, size_t size, uint64_t address, uint64_t *offset)
{
    struct cubin cubin;
    const char *name;
    char *found = NULL;
    GElf_Sym symbol;
    bool is_open = open_cubin(&cubin, image, size);

    for (uint64_t i = 0; is_open && !found && (name = symbol_at(&cubin, i, &symbol)); i++) {
        *offset = address - symbol.st_value;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && name[0] != '$' && *offset < symbol.st_size)
            found = strdup(name);
    }
    close_cubin(&cubin);
    return found;
}

struct cg_code cg_cubin_code(char *image, size_t size, const char *symbol)
{
    struct cubin cubin;
    struct cg_code code = {0};
    GElf_Shdr header;

    if (open_cubin(&cubin, image, size) && find_kernel(&cubin, symbol) &&
        dw->gelf_getshdr(dw->elf_getscn(cubin.elf, cubin.kernel.st_shndx), &header) &&
        header.sh_offset < size && header.sh_size <= size - header.sh_offset &&
        cubin.kernel.st_value < header.sh_size)
        code = (struct cg_code){(uint8_t *)image + header.sh_offset + cubin.kernel.st_value,
                                header.sh_size - cubin.kernel.st_value, architecture_of(cubin.elf)};
    close_cubin(&cubin);
    return code;
}
