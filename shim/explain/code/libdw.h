/* elfutils, loaded on first use: without it, frames only stay unnamed. */
#ifndef CG_EXPLAIN_CODE_LIBDW_H
#define CG_EXPLAIN_CODE_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#define CG_LIBDW_FUNCTIONS(X)                                                                      \
    X(dwarf_aggregate_size)                                                                        \
    X(dwarf_attr_integrate)                                                                        \
    X(dwarf_begin_elf)                                                                             \
    X(dwarf_child)                                                                                 \
    X(dwarf_end)                                                                                   \
    X(dwarf_filesrc)                                                                               \
    X(dwarf_formref_die)                                                                           \
    X(dwarf_formstring)                                                                            \
    X(dwarf_formudata)                                                                             \
    X(dwarf_getsrc_die)                                                                            \
    X(dwarf_getsrcfiles)                                                                           \
    X(dwarf_haspc)                                                                                 \
    X(dwarf_lineaddr)                                                                              \
    X(dwarf_lineendsequence)                                                                       \
    X(dwarf_lineno)                                                                                \
    X(dwarf_linesrc)                                                                               \
    X(dwarf_next_lines)                                                                            \
    X(dwarf_onesrcline)                                                                            \
    X(dwarf_peel_type)                                                                             \
    X(dwarf_siblingof)                                                                             \
    X(dwarf_tag)                                                                                   \
    X(dwfl_begin)                                                                                  \
    X(dwfl_end)                                                                                    \
    X(dwfl_module_build_id)                                                                        \
    X(dwfl_module_getsym_info)                                                                     \
    X(dwfl_module_getsymtab)                                                                       \
    X(dwfl_module_nextcu)                                                                          \
    X(dwfl_offline_section_address)                                                                \
    X(dwfl_report_elf)                                                                             \
    X(dwfl_report_end)                                                                             \
    X(dwfl_standard_find_debuginfo)                                                                \
    X(elf_end)                                                                                     \
    X(elf_getdata)                                                                                 \
    X(elf_getscn)                                                                                  \
    X(elf_getshdrstrndx)                                                                           \
    X(elf_memory)                                                                                  \
    X(elf_nextscn)                                                                                 \
    X(elf_strptr)                                                                                  \
    X(elf_version)                                                                                 \
    X(gelf_getehdr)                                                                                \
    X(gelf_getrel)                                                                                 \
    X(gelf_getrela)                                                                                \
    X(gelf_getshdr)                                                                                \
    X(gelf_getsym)

/* It declares a member. NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CG_LIBDW_DECLARE(name) __typeof__(name) *name;

struct cg_libdw {
    CG_LIBDW_FUNCTIONS(CG_LIBDW_DECLARE)
    /* For calls that were inlined in device code. NULL before elfutils 0.186. */
    Dwarf_Line *(*dwarf_linecontext)(Dwarf_Lines *lines, Dwarf_Line *line);
    const char *(*dwarf_linefunctionname)(Dwarf *dwarf, Dwarf_Line *line);
};

/* NULL if it cannot be loaded. */
const struct cg_libdw *cg_libdw(void);

/* An entry's attribute, or else NULL and `fallback`. The library must be loaded. */
const char *cg_die_text(Dwarf_Die *die, unsigned name);
Dwarf_Word cg_die_number(Dwarf_Die *die, unsigned name, Dwarf_Word fallback);

#endif
