/* What a GPU core dump tells of a fault. The toolkit's cudacoredump.h describes the format. */
#ifndef CG_EXPLAIN_REPLAY_CORE_DUMP_H
#define CG_EXPLAIN_REPLAY_CORE_DUMP_H

#include "bundle/bundle.h"

#define CG_WARP_LANES 32

struct cg_lane {
    bool is_active;
    uint32_t thread[3];
    struct cg_bytes registers; /* these two have 32-bit words */
    struct cg_bytes predicates;
    struct cg_bytes backtrace;
};

struct cg_warp {
    uint64_t pc; /* of the instruction that failed; the lanes may have gone on */
    uint32_t block[3];
    struct cg_bytes uniform_registers;
    struct cg_lane lanes[CG_WARP_LANES];
};

struct cg_core_dump {
    struct cg_bytes file;
    int code;              /* the CUDA error that its exception stands for, or 0 */
    uint64_t pc;           /* of a failed instruction, even if its warp has ended since */
    struct cg_warp *warps; /* some of those that failed and were still there */
    size_t warp_count;
    struct cg_module {
        struct cg_bytes loaded;   /* its symbols have the addresses that the GPU used */
        struct cg_bytes original; /* it can be loaded again */
    } * modules;
    size_t module_count;
};

/* Returns whether it shows a fault. What is damaged or missing is left out. It must be freed either
 * way. */
bool cg_core_dump_read(struct cg_core_dump *dump, int fd);
void cg_core_dump_free(struct cg_core_dump *dump);

/* 0 past the end. */
uint32_t cg_word_at(struct cg_bytes words, size_t index);

/* Where the lane's calls return to, innermost first. 0 past the last. */
uint64_t cg_lane_return(const struct cg_lane *lane, size_t level);

#endif
