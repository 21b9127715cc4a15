#include "preload/progress/pinned.h"

#include <stdlib.h>
#include <string.h>

#include "preload/host/pages.h"
#include "preload/progress/probe.h"
#include "preload/real/driver.h"

#define PINNED_BYTES (1 << 20)
/* A cache line, so that one stream's writes do not disturb the thread that waits for another. */
#define CELL_WORDS 16
#define CELLS (PINNED_BYTES / sizeof(uint32_t) / CELL_WORDS)

static bool share_with_gpu(void *memory, CUdeviceptr *address)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    CUstreamCaptureMode mode = cg_capture_mode_relax();
    bool registered = CG_DRIVER(cuMemHostRegister_v2, memory, PINNED_BYTES, flags) == CUDA_SUCCESS;

    cg_capture_mode_restore(mode);
    if (registered && CG_DRIVER(cuMemHostGetDevicePointer_v2, address, memory, 0) != CUDA_SUCCESS)
        *address = 0;
    return registered;
}

bool cg_pinned_open(struct cg_pinned *pinned)
{
    void *memory = pinned->words ? (void *)pinned->words : cg_pages_map(PINNED_BYTES);

    if (!memory)
        return false;
    /* After a fork, copy-on-write could part the host's page from the one that the GPU writes. */
    madvise(memory, PINNED_BYTES, MADV_DONTFORK);
    if (!share_with_gpu(memory, &pinned->address)) {
        if (!pinned->words)
            munmap(memory, PINNED_BYTES);
        return false;
    }

    unsigned char *taken = pinned->address ? calloc(CELLS, 1) : NULL;
    cg_lock(&pinned->lock);
    pinned->taken = taken;
    pinned->next = 0;
    pinned->openings++;
    cg_unlock(&pinned->lock);
    if (taken && !pinned->words)
        pinned->words = memory;
    return taken != NULL;
}

void cg_pinned_close(struct cg_pinned *pinned)
{
    if (!pinned->words)
        return;
    madvise((void *)pinned->words, PINNED_BYTES, MADV_DONTNEED);
    CG_HOLD(&pinned->lock);
    free(pinned->taken);
    pinned->taken = NULL;
}

static size_t cells_for(size_t words)
{
    return (words + CELL_WORDS - 1) / CELL_WORDS;
}

bool cg_pinned_take(struct cg_pinned *pinned, size_t count, struct cg_pinned_span *span)
{
    size_t wanted = cells_for(count);
    size_t run = 0;

    if (!pinned->words || !wanted)
        return false;
    CG_HOLD(&pinned->lock);
    for (size_t step = 0; pinned->taken && run < wanted && step < 2 * CELLS; step++) {
        if (pinned->next == CELLS)
            pinned->next = run = 0;
        run = pinned->taken[pinned->next++] ? 0 : run + 1;
    }
    if (run == wanted) {
        size_t first = (pinned->next - wanted) * CELL_WORDS;

        memset(pinned->taken + pinned->next - wanted, 1, wanted);
        *span = (struct cg_pinned_span){pinned->words + first,
                                        pinned->address + first * sizeof(uint32_t), count,
                                        pinned->openings};
    }
    return run == wanted;
}

void cg_pinned_take_again(struct cg_pinned *pinned, struct cg_pinned_span *span)
{
    size_t first = (size_t)(span->words - pinned->words);

    CG_HOLD(&pinned->lock);
    memset(pinned->taken + first / CELL_WORDS, 1, cells_for(span->count));
    span->address = pinned->address + first * sizeof(uint32_t);
    span->opening = pinned->openings;
}

void cg_pinned_give(struct cg_pinned *pinned, struct cg_pinned_span span)
{
    if (!span.words)
        return;
    CG_HOLD(&pinned->lock);
    if (pinned->taken && span.opening == pinned->openings)
        memset(pinned->taken + (span.words - pinned->words) / CELL_WORDS, 0, cells_for(span.count));
}
