/* Reading memory of any kind, even after its context has died. Thread-safe. */
#ifndef CG_DRIVER_MEMORY_H
#define CG_DRIVER_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* The one failure that is the address's, and not the driver's. */
extern const char cg_driver_unmapped[];

/* Both read all or nothing, and return why they failed, as a sentence; or NULL. */

/* Device memory, across as many mappings as it takes. */
const char *cg_driver_read(uint64_t address, void *to, size_t size);

/* What the host can reach, such as pinned memory. Managed pages move to the host. */
const char *cg_driver_read_host(uint64_t address, void *to, size_t size);

#endif
