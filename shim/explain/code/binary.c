#include "explain/code/binary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "explain/code/demangle.h"
#include "trace/stamp.h"

#define DEEPEST_NESTING 200

/* One compilation unit, and the sites that lie in it. */
struct unit {
    Dwarf_Die *die;
    Dwarf_Addr bias;
    struct cg_code_site **sites;
    size_t count;
};

static const struct cg_libdw *dw;
static bool was_hindered;

static void note_shortage(void)
{
    was_hindered |= errno == ENOMEM;
    errno = 0;
}

size_t cg_code_site_search(const struct cg_code_site *sites, size_t count, uint64_t address)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = (low + count) / 2;

        if (sites[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* One pass over the symbols: libdw's own look-up makes one for each address. */
static void name_functions(Dwfl_Module *module, struct cg_code_site *sites, size_t count)
{
    /* Local symbols are listed first, and of a function's aliases people know the exported one. */
    for (int index = dw->dwfl_module_getsymtab(module) - 1; index > 0; index--) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dw->dwfl_module_getsym_info(module, index, &symbol, &start, NULL, NULL, NULL);

        if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        /* The size matters: the nearest symbol before a stripped function is its neighbour. */
        for (size_t i = cg_code_site_search(sites, count, start);
             i < count && sites[i].address - start < symbol.st_size; i++) {
            char *unversioned = sites[i].calls->function ? NULL : strndup(name, strcspn(name, "@"));

            if (unversioned)
                sites[i].calls->function = cg_demangle(unversioned);
            free(unversioned);
        }
    }
}

/* The caller frees it. */
static char *path_of(const struct unit *unit, const char *file)
{
    const char *folder = cg_die_text(unit->die, DW_AT_comp_dir);
    struct cg_text path = {0};

    if (file[0] != '/' && folder && folder[0] == '/')
        cg_text_printf(&path, "%s/", folder);
    cg_text_printf(&path, "%s", file);
    return path.data;
}

static void visit_files(const struct cg_code_site *site, const struct unit *unit)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;

    dw->dwarf_getsrcfiles(unit->die, &files, &count);
    for (size_t i = 0; i < count; i++) {
        const char *file = dw->dwarf_filesrc(files, i, NULL, NULL);
        char *path = file ? path_of(unit, file) : NULL;

        if (path)
            site->visit_file(path, site->context);
        free(path);
    }
}

static void set_place(struct cg_code_site *site, const struct unit *unit, const char *file,
                      int line)
{
    if (!file || line <= 0)
        return;
    free(site->calls[site->inlined].file);
    site->calls[site->inlined].file = path_of(unit, file);
    site->calls[site->inlined].line = line;
}

static void add_inlined(struct cg_code_site *site, const struct unit *unit, Dwarf_Die *call)
{
    const char *name = cg_die_text(call, DW_AT_linkage_name);
    Dwarf_Files *files = NULL;

    dw->dwarf_getsrcfiles(unit->die, &files, NULL);
    set_place(site, unit,
              dw->dwarf_filesrc(files, cg_die_number(call, DW_AT_call_file, 0), NULL, NULL),
              (int)cg_die_number(call, DW_AT_call_line, 0));
    name = name ? name : cg_die_text(call, DW_AT_name);
    site->calls[++site->inlined].function = name ? cg_demangle(name) : NULL;
}

/* All of the unit: dwarf_getscopes misses functions inside namespaces and local classes. */
static void find_inlined(const struct unit *unit, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;

    for (int status = dw->dwarf_child(parent, &die); status == 0 && depth < DEEPEST_NESTING;
         status = dw->dwarf_siblingof(&die, &die)) {
        for (size_t i = 0; i < unit->count && dw->dwarf_tag(&die) == DW_TAG_inlined_subroutine; i++)
            if (unit->sites[i]->inlined < CG_MOST_INLINED &&
                dw->dwarf_haspc(&die, unit->sites[i]->address - unit->bias) > 0)
                add_inlined(unit->sites[i], unit, &die);
        find_inlined(unit, &die, depth + 1);
    }
}

/* Unit by unit, since clang leaves out the index that libdw's own look-up needs. */
static void find_lines(Dwfl_Module *module, struct cg_code_site *sites, size_t count,
                       int64_t deadline)
{
    struct unit unit = {.sites = calloc(count + 1, sizeof *unit.sites)};
    size_t left = 0;

    for (size_t i = 0; i < count; i++)
        left += sites[i].wants_lines;
    while (left && cg_now() < deadline &&
           (unit.die = dw->dwfl_module_nextcu(module, unit.die, &unit.bias))) {
        unit.count = 0;
        for (size_t i = 0; i < count; i++)
            if (sites[i].wants_lines && !sites[i].calls->file &&
                dw->dwarf_haspc(unit.die, sites[i].address - unit.bias) > 0)
                unit.sites[unit.count++] = &sites[i];
        if (unit.count)
            find_inlined(&unit, unit.die, 0);
        for (size_t i = 0; i < unit.count; i++) {
            Dwarf_Line *line = dw->dwarf_getsrc_die(unit.die, unit.sites[i]->address - unit.bias);
            int number = 0;

            if (line && dw->dwarf_lineno(line, &number) == 0)
                set_place(unit.sites[i], &unit, dw->dwarf_linesrc(line, NULL, NULL), number);
            if (unit.sites[i]->visit_file)
                visit_files(unit.sites[i], &unit);
            if (unit.sites[i]->visit_unit)
                unit.sites[i]->visit_unit(unit.die, unit.sites[i]->context);
            left -= left && unit.sites[i]->calls->file;
        }
    }
    free(unit.sites);
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    int size = dw->dwfl_module_build_id(module, &bytes, &(GElf_Addr){0});
    struct cg_text digits = {0};

    cg_text_hex(&digits, bytes, (size_t)CG_MAX(size, 0));

    /* A trace may have only the start of a very long one. */
    bool is_same = *wanted && strncmp(cg_text_string(&digits), wanted, strlen(wanted)) == 0;
    cg_text_free(&digits);
    return is_same;
}

bool cg_binary_look_up(const char *path, const char *build_id, struct cg_code_site *sites,
                       size_t count, int64_t deadline)
{
    /* Opening a pipe would block. */
    if (!cg_stamp_of(path).text[0])
        return false;
    dw = cg_libdw();
    was_hindered |= !dw;
    if (!dw)
        return false;
    errno = 0;

    Dwfl_Callbacks callbacks = {.find_debuginfo = dw->dwfl_standard_find_debuginfo,
                                .section_address = dw->dwfl_offline_section_address};
    Dwfl *session = dw->dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dw->dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    bool is_right = module && dw->dwfl_report_end(session, NULL, NULL) == 0 &&
                    (!build_id || has_build_id(module, build_id));

    note_shortage();
    if (is_right) {
        name_functions(module, sites, count);
        note_shortage();
        find_lines(module, sites, count, deadline);
        note_shortage();
    }
    dw->dwfl_end(session);
    return is_right;
}

bool cg_binary_was_hindered(void)
{
    return was_hindered;
}

void cg_code_site_clear(struct cg_code_site *site)
{
    for (int i = 0; i <= site->inlined; i++) {
        free(site->calls[i].function);
        free(site->calls[i].file);
    }
    *site = (struct cg_code_site){.address = site->address, .wants_lines = site->wants_lines};
}
