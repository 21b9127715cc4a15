/* How the structs that a kernel takes by value are laid out, by the host's debug information. */
#ifndef CG_EXPLAIN_CODE_LAYOUT_H
#define CG_EXPLAIN_CODE_LAYOUT_H

#include "explain/code/libdw.h"
#include "trace/json.h"

/*
 * For each of the kernel's `params`, a list of its pointers and numbers. Each has a `name` such as
 * ".rows[1].data", an `offset`, a `size` and a `kind`. NULL unless nvcc compiled it in this unit.
 */
cJSON *cg_layout_of_kernel(Dwarf_Die *unit, const cJSON *kernel);

#endif
