/* The buffers of a faulted process, and the work that was given them. The library is asked. */
#ifndef CG_EXPLAIN_WRITER_PAST_H
#define CG_EXPLAIN_WRITER_PAST_H

#include "explain/memory/process.h"

/* Made by cg_past_open. It owns all the JSON that the functions below lead to. */
struct cg_past {
    struct cg_process *process;
    const cJSON *guilty;
    cJSON *answers;
    cJSON *uses_by_buffer;
    int64_t deadline; /* for questions */
};

/* A tensor's block, or else a whole allocation, during one life. */
struct cg_life {
    uint64_t base;
    uint64_t size;
    const cJSON *range;  /* as in an entry of `buffers` */
    const cJSON *answer; /* to "uses" */
    const cJSON *uses;   /* since it began, newest first; also after it ended */
    bool is_block;
    bool is_pool;     /* of tensors that are not told apart */
    bool is_shared;   /* the host or another process can write it unseen */
    bool is_complete; /* none of its uses has been forgotten */
};

enum cg_order {
    CG_BEFORE,
    CG_UNORDERED, /* on another stream, at about the same time */
    CG_SAME,
    CG_AFTER,  /* and it ran, or may have */
    CG_BEHIND, /* the fault, so that it never ran */
};

struct cg_past cg_past_open(struct cg_process *process, const cJSON *guilty);
void cg_past_close(struct cg_past *past);

/* The buffer that was at `address` for `call`, which is the guilty one or a use. */
bool cg_past_life(struct cg_past *past, uint64_t address, const cJSON *call, struct cg_life *life);

bool cg_past_is_on_host(struct cg_past *past, uint64_t address, const cJSON *call);

/* Whether this byte of the buffer had been handed out again by the time of the fault. */
bool cg_past_is_reused(struct cg_past *past, const struct cg_life *life, uint64_t address);

/* Where `use` stands to `call`. */
enum cg_order cg_past_order(const struct cg_past *past, const cJSON *use, const cJSON *call);

/* For a trace: what names the use, with its stacks written out. The caller owns it. */
cJSON *cg_life_call_json(const struct cg_life *life, const cJSON *use);

static inline bool cg_life_holds(const struct cg_life *life, uint64_t address)
{
    return address - life->base < life->size;
}

#endif
