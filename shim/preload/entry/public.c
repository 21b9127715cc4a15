/* The functions that a program may look up in the shim. docs/settings.md describes them. */
#include "preload/state/tally.h"

__attribute__((visibility("default"))) uint64_t cudaguard_kernel_launches(void)
{
    return cg_tallies[CG_TALLY_KERNEL_LAUNCHES];
}
