/* The functions that a program may look up in the shim. docs/settings.md describes them. */
#include "preload/driver/fault.h"
#include "preload/state/tally.h"

__attribute__((visibility("default"))) uint64_t cudaguard_kernel_launches(void)
{
    return cg_tallies[CG_TALLY_KERNEL_LAUNCHES];
}

/* For `cudaguard doctor` alone. */
__attribute__((visibility("default"))) const char *cudaguard_doctor_rehearse(uint64_t address,
                                                                             void *to, size_t size)
{
    return cg_driver_rehearse(address, to, size);
}

/* AddressSanitizer's runtime would refuse to start behind a preload, even one with no malloc. */
__attribute__((visibility("default"), no_sanitize("address"))) const char *
__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
