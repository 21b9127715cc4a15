#include "preload/state/pointers.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/host/peek.h"

static void visit_param(const struct cg_launch *launch, uint32_t index,
                        struct cg_kernel_param param,
                        void (*visit)(const struct cg_pointer *pointer, void *context),
                        void *context)
{
    uint32_t end = param.offset + param.size;

    for (uint32_t at = (param.offset + 7) & ~7U; at + 8 <= end && at + 8 <= launch->captured;
         at += 8) {
        struct cg_pointer pointer = {0, index, at - param.offset, param.size};

        memcpy(&pointer.address, launch->params + at, sizeof pointer.address);
        if (cg_could_be_address(pointer.address))
            visit(&pointer, context);
    }
}

void cg_launch_visit_pointers(const struct cg_launch *launch,
                              void (*visit)(const struct cg_pointer *pointer, void *context),
                              void *context)
{
    const struct cg_kernel *kernel = launch->kernel;

    if (!kernel->has_layout)
        visit_param(launch, 0, (struct cg_kernel_param){0, launch->captured}, visit, context);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        visit_param(launch, i, kernel->params[i], visit, context);
}

enum cg_place cg_place_of(uint64_t address, uint64_t seq, struct cg_allocation *allocation)
{
    uint64_t page = address & ~((uint64_t)sysconf(_SC_PAGESIZE) - 1);
    unsigned char byte;

    if (cg_allocation_find_as_of(address, seq, allocation))
        return cg_allocation_was_freed(allocation, seq) ? CG_PLACE_FREED : CG_PLACE_LIVE;
    if (mincore((void *)page, 1, &byte) != 0 && errno == ENOMEM)
        return CG_PLACE_UNMAPPED;
    return cg_peek(&byte, address, 1) ? CG_PLACE_HOST : CG_PLACE_UNKNOWN;
}
