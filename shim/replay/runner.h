/* Runs a bundle in a process of its own, and tells how that ended. */
#ifndef CG_REPLAY_RUNNER_H
#define CG_REPLAY_RUNNER_H

#include "base/text.h"
#include "replay/outcome.h"

/* The cap on the replays of one fault that may themselves fault. */
#define CG_MOST_FAULTING_REPLAYS 6

/* What all the replays of one fault share. */
struct cg_runner {
    const char *program;      /* the path of CG_REPLAY_PROGRAM */
    char *const *environment; /* the user's; what would preload or attach a tool is left out */
    const char *gpu;          /* its PCI bus id, or NULL for the first that suits */
    bool uses_internals;      /* to learn the address of a fault */
    int64_t deadline;         /* a replay is killed then; 0 is never */
    int faults_left;          /* each fault may log an Xid, so at 0 nothing more is run */
    int client;               /* a socket whose closing ends a replay early, or 0 */
    /* What the replays so far came to. */
    int launches;
    bool found_gpu_taken;
};

/* Bytes that take the place of the saved ones. */
struct cg_edit {
    uint64_t place; /* an address, or an offset into the parameters */
    uint64_t size;
    const void *bytes; /* NULL for zeros */
    bool is_parameter;
};

struct cg_replay_request {
    int bundle; /* a descriptor */
    const struct cg_edit *edits;
    size_t edit_count;
    char *const *tool;      /* the words before the program's, such as compute-sanitizer's */
    char *const *variables; /* further NAME=VALUE; both lists end with NULL, and may be NULL */
    bool wants_core;
    const char *image;  /* a file with a kernel to run instead, or NULL */
    const char *kernel; /* its name there, if that has changed */
    int64_t time_limit; /* for the kernel alone; 0 leaves it to the deadline */
    /* With the caller, instead of giving `output`. A tool that is around the caller stays too. */
    bool shares_console;
};

struct cg_replay {
    struct cg_outcome_of_replay outcome;
    int core;              /* a descriptor of the GPU's core dump, which is in memory; or -1 */
    struct cg_text output; /* what the driver, the kernel and the tool printed */
    int64_t duration;
};

/* Always fills `replay`, and leaves no process or file behind. */
void cg_replay_run(struct cg_runner *runner, const struct cg_replay_request *request,
                   struct cg_replay *replay);
void cg_replay_free(struct cg_replay *replay);

/* For a debugger, which follows no child: becomes the replay program. Returns only on failure. */
void cg_replay_become(const struct cg_runner *runner, const struct cg_replay_request *request);

/* The path of a program on the user's PATH, for the caller to free; or NULL. */
char *cg_runner_find_tool(const struct cg_runner *runner, const char *name);

#endif
