/*
 * Host memory that the GPU writes its breadcrumbs to, one board per context. It is the shim's own
 * mapping rather than the driver's, so it stays readable whatever becomes of the context.
 */
#ifndef CG_PROGRESS_BOARD_H
#define CG_PROGRESS_BOARD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "api/generated/driver.h"

struct cg_board {
    pthread_mutex_t lock;
    _Atomic uint32_t *words; /* NULL if the memory could not be had */
    CUdeviceptr address;
    unsigned char *taken;
    size_t next;
    unsigned openings;
};

/* Some words of a board. */
struct cg_spot {
    _Atomic uint32_t *words;
    CUdeviceptr address;
    size_t count;
    unsigned opening; /* of the board, when it was taken */
};

/* For the calling thread's context. A closed board may be opened again, and is then empty. */
bool cg_board_open(struct cg_board *board);

/* After the context has ended: gives the pages back. They still read, as zero. */
void cg_board_close(struct cg_board *board);

/* Thread-safe. False if there is no room. */
bool cg_board_take(struct cg_board *board, size_t count, struct cg_spot *spot);

/* Takes the same words as before the board was closed. Before any new ones are taken. */
void cg_board_take_again(struct cg_board *board, struct cg_spot *spot);

void cg_board_give(struct cg_board *board, struct cg_spot spot);

#endif
