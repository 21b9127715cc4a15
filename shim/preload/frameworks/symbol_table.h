/*
 * Finds a framework's private methods in its library's file. This decides whether its allocator
 * can be fenced, so unlike the names in a trace it cannot be left to the helper.
 */
#ifndef CG_FRAMEWORKS_SYMBOL_TABLE_H
#define CG_FRAMEWORKS_SYMBOL_TABLE_H

#include "preload/stack/module.h"

/* The index of the first function that has a symbol with `part` in it; `count` if none has. */
size_t cg_symbol_table_search(const struct cg_module *module, const char *part,
                              void *const *functions, size_t count);

#endif
