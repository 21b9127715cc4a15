/*
 * The debugger objects that libcuda makes for its contexts, and the two questions that the shim
 * puts to them. Neither changes anything. Thread-safe.
 */
#ifndef CG_DRIVER_DEBUGGERS_H
#define CG_DRIVER_DEBUGGERS_H

#include <stdbool.h>

#include "preload/driver/abi.h"
#include "preload/driver/mappings.h"

struct cg_hardware_fault {
    bool has_page;
    struct cg_rm_mmu_fault page;
    struct cg_rm_sm_error sm; /* zeros if no SM has met an exception */
};

/* Where libcuda's calls led before they were watched. The shim's own take the same way. */
extern int (*cg_ioctl)(int fd, unsigned long request, ...);

void cg_debuggers_add(int fd, uint32_t client, uint32_t object);

/* For any object that is freed. */
void cg_debuggers_remove(uint32_t client, uint32_t object);

/* libcuda clears these as soon as it has read them. */
void cg_debuggers_note_errors(uint32_t client, uint32_t object,
                              const struct cg_rm_sm_errors *errors);

/* These return why they failed, as a sentence; or NULL. */

/* The fault that no earlier call has given out. It is all zeros if the hardware recorded none. */
const char *cg_debuggers_take_fault(struct cg_hardware_fault *fault);

/* Reads all of `part`. */
const char *cg_debuggers_read(const struct cg_driver_mapping *part, void *to);

#endif
