/* Which operations may be to blame: those that had begun, and had not finished. */
#ifndef CG_PROGRESS_SUSPECTS_H
#define CG_PROGRESS_SUSPECTS_H

#include "preload/progress/lane.h"

enum cg_certainty { CG_EXACT, CG_CANDIDATES, CG_UNKNOWN };

struct cg_suspect {
    struct cg_record *call;
    struct cg_node *node; /* for a graph launch, if its nodes are known */
    bool is_waiting;      /* in a hang: it is only queued behind another stream */
    bool is_proven;       /* it would be exact if it were alone */
    bool was_refused;
    int score;
    size_t order;
};

/* Ranked, likeliest first. It holds references to the calls and nodes. */
struct cg_suspects {
    enum cg_certainty certainty;
    const char *note; /* why it is not exact, as a sentence; or NULL */
    bool is_incomplete;
    size_t count;
    size_t capacity;
    struct cg_suspect *items;
};

/* After the sticky error `code`, which was met in `dead` if that is not NULL. */
void cg_suspects_of_fault(struct cg_suspects *suspects, int code, const struct cg_context *dead);

/* Adds the oldest unfinished operation of a stuck lane, whose lock is held. */
void cg_suspects_add_stuck(struct cg_suspects *suspects, const struct cg_lane *lane);
void cg_suspects_rank_stuck(struct cg_suspects *suspects);

void cg_suspects_free(struct cg_suspects *suspects);

#endif
