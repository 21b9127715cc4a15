/* What a program or library on disk says of addresses in its code. */
#ifndef CG_EXPLAIN_CODE_BINARY_H
#define CG_EXPLAIN_CODE_BINARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "explain/code/libdw.h"

#define CG_MOST_INLINED 16

/* The strings are from malloc, and NULL if unknown. */
struct cg_code_line {
    char *function;
    char *file;
    int line;
};

/* Starts with only what comes before `calls` set. */
struct cg_code_site {
    uint64_t address; /* at link time */
    bool wants_lines;
    /* If it wants lines: called with the unit that it was compiled in, and each of its files. */
    void (*visit_unit)(Dwarf_Die *unit, void *context);
    void (*visit_file)(const char *path, void *context);
    void *context;
    /* The function that was called, then those inlined there, outermost first. */
    struct cg_code_line calls[1 + CG_MOST_INLINED];
    int inlined;
};

/*
 * Fills in sites, which are in order of address, from the file and its separate debug file. No
 * lines are sought after `deadline`. False if it is no ELF file, or has not the `build_id` given.
 */
bool cg_binary_look_up(const char *path, const char *build_id, struct cg_code_site *sites,
                       size_t count, int64_t deadline);

/* Whether any look-up so far has lacked libdw or memory, which libdw itself does not say. */
bool cg_binary_was_hindered(void);

/* Back to how it started. */
void cg_code_site_clear(struct cg_code_site *site);

/* The index of the first site at or above the address. */
size_t cg_code_site_search(const struct cg_code_site *sites, size_t count, uint64_t address);

#endif
