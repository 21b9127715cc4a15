#include "preload/driver/memory.h"

#include "base/util.h"
#include "preload/driver/debuggers.h"
#include "preload/driver/ioctls.h"
#include "preload/host/peek.h"

/* RMAPI_PARAM_COPY_MAX_PARAMS_SIZE. Every user of the GPU waits while the driver copies. */
#define LONGEST_READ (1 << 20)

const char cg_driver_unmapped[] = "No memory that can be read is mapped there.";

const char *cg_driver_read_host(uint64_t address, void *to, size_t size)
{
    /* Pages that a driver has mapped, such as managed ones, may be closed to the quicker way. */
    if (cg_peek(to, address, size) || cg_peek_through_pipe(to, address, size))
        return NULL;
    return "The host can no longer read that memory.";
}

const char *cg_driver_read(uint64_t address, void *to, size_t size)
{
    const char *problem = cg_ioctls_problem();

    for (size_t done = 0; done < size && !problem;) {
        struct cg_driver_mapping part;

        if (!cg_mappings_find(address + done, &part))
            return cg_driver_unmapped;
        part.length = CG_MIN(part.length, CG_MIN(size - done, LONGEST_READ));
        problem = cg_debuggers_read(&part, (char *)to + done);
        done += part.length;
    }
    return problem;
}
