#include "preload/progress/board.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/progress/probe.h"
#include "preload/real/driver.h"

#define BOARD_BYTES (1 << 20)
/* A cache line, so that one stream's writes do not disturb the thread that waits for another. */
#define CELL_WORDS 16
#define CELLS (BOARD_BYTES / sizeof(uint32_t) / CELL_WORDS)

static bool share_with_gpu(void *memory, CUdeviceptr *address)
{
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    CUstreamCaptureMode mode = cg_capture_mode_relax();
    bool registered = CG_DRIVER(cuMemHostRegister_v2, memory, BOARD_BYTES, flags) == CUDA_SUCCESS;

    cg_capture_mode_restore(mode);
    if (registered && CG_DRIVER(cuMemHostGetDevicePointer_v2, address, memory, 0) != CUDA_SUCCESS)
        *address = 0;
    return registered;
}

static void *map_board(void)
{
    void *memory =
        mmap(NULL, BOARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    /* After a fork, copy-on-write could part the host's page from the one that the GPU writes. */
    madvise(memory, BOARD_BYTES, MADV_DONTFORK);
    return memory;
}

bool cg_board_open(struct cg_board *board)
{
    void *memory = board->words ? (void *)board->words : map_board();

    if (!memory)
        return false;
    if (!share_with_gpu(memory, &board->address)) {
        if (!board->words)
            munmap(memory, BOARD_BYTES);
        return false;
    }

    unsigned char *taken = board->address ? calloc(CELLS, 1) : NULL;
    pthread_mutex_lock(&board->lock);
    board->taken = taken;
    board->next = 0;
    board->openings++;
    pthread_mutex_unlock(&board->lock);
    if (taken && !board->words)
        board->words = memory;
    return taken != NULL;
}

void cg_board_close(struct cg_board *board)
{
    if (!board->words)
        return;
    madvise((void *)board->words, BOARD_BYTES, MADV_DONTNEED);
    pthread_mutex_lock(&board->lock);
    free(board->taken);
    board->taken = NULL;
    pthread_mutex_unlock(&board->lock);
}

static size_t cells_for(size_t words)
{
    return (words + CELL_WORDS - 1) / CELL_WORDS;
}

bool cg_board_take(struct cg_board *board, size_t count, struct cg_spot *spot)
{
    size_t wanted = cells_for(count);
    size_t run = 0;

    if (!board->words || !wanted)
        return false;
    pthread_mutex_lock(&board->lock);
    for (size_t step = 0; board->taken && run < wanted && step < 2 * CELLS; step++) {
        if (board->next == CELLS)
            board->next = run = 0;
        run = board->taken[board->next++] ? 0 : run + 1;
    }
    if (run == wanted) {
        size_t first = (board->next - wanted) * CELL_WORDS;

        memset(board->taken + board->next - wanted, 1, wanted);
        *spot = (struct cg_spot){board->words + first, board->address + first * sizeof(uint32_t),
                                 count, board->openings};
    }
    pthread_mutex_unlock(&board->lock);
    return run == wanted;
}

void cg_board_take_again(struct cg_board *board, struct cg_spot *spot)
{
    size_t first = (size_t)(spot->words - board->words);

    pthread_mutex_lock(&board->lock);
    memset(board->taken + first / CELL_WORDS, 1, cells_for(spot->count));
    spot->address = board->address + first * sizeof(uint32_t);
    spot->opening = board->openings;
    pthread_mutex_unlock(&board->lock);
}

void cg_board_give(struct cg_board *board, struct cg_spot spot)
{
    if (!spot.words)
        return;
    pthread_mutex_lock(&board->lock);
    if (board->taken && spot.opening == board->openings)
        memset(board->taken + (spot.words - board->words) / CELL_WORDS, 0, cells_for(spot.count));
    pthread_mutex_unlock(&board->lock);
}
