/*
 * Stacks of the calling thread: cheap to take and to keep. The helper names native frames.
 * Every function is thread-safe. Call them with no shim lock held: they may enter the loader.
 */
#ifndef CG_STACK_STACK_H
#define CG_STACK_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CG_STACK_MAX_FRAMES 128
/* Room for the shim's own frames, which are dropped. */
#define CG_NATIVE_MAX_ADDRESSES (CG_STACK_MAX_FRAMES + 32)

/* Equal ids mean equal stacks, and 0 means none. Storage is bounded, so a very old id expires. */
typedef uint32_t cg_stack_id;

struct cg_stacks {
    cg_stack_id native;
    cg_stack_id python;
};

/* Its strings are valid only while the visitor runs. */
struct cg_frame {
    const char *module;   /* native frames: the object's path, or NULL for generated code */
    unsigned module_id;   /* native frames: its number in module.h */
    uint64_t offset;      /* native frames: the return address less the module's load bias */
    const char *function; /* this and the rest: Python's frames */
    const char *file;
    int line;              /* 0 if unknown */
    int column;            /* with `end_column`, the instruction's bytes within that line */
    int end_column;        /* 0 if they are unknown, or span lines */
    const char *qualified; /* such as "Class.method"; NULL if unknown or the same as `function` */
};

typedef void (*cg_frame_visitor)(const struct cg_frame *frame, void *context);

/* Loads the unwinder. Call it once CUDA is in use, before the first capture. */
void cg_stack_start(void);

/*
 * Takes both stacks, less the shim's own frames. Never takes Python's GIL. `hint` is anything that
 * tends to differ between call sites, such as the kernel; it only affects speed.
 */
struct cg_stacks cg_stack_capture(uint64_t hint);

/*
 * Ids that must not expire are named in a round, most important first, whenever the age has
 * changed. Of each pair the more telling stack is kept. These three may be called with locks held.
 */
unsigned cg_stacks_age(void);
void cg_stacks_keep(struct cg_stacks held);
void cg_stacks_end_round(void);

/* Whether two Python stacks are at the same places in the source. Locks may be held. */
bool cg_stack_same_python(cg_stack_id one, cg_stack_id other);

/* Whether a frame of this native stack lies in a module whose file name starts with `prefix`. */
bool cg_stack_passes_through(cg_stack_id native, const char *prefix);

/* These visit frames innermost first. */
void cg_stack_visit_native(cg_stack_id id, cg_frame_visitor visit, void *context);
void cg_stack_visit_python(cg_stack_id id, cg_frame_visitor visit, void *context);

/* The interpreter's version, such as "3.12.3", or NULL in a process without Python. */
const char *cg_stack_python_version(void);

/* Why stacks are missing or reduced in this process, as a sentence; NULL if they are not. */
const char *cg_stack_native_problem(void);
const char *cg_stack_python_problem(void);

/* For pthread_atfork: a child forked during an unwind would inherit the loader's lock. */
void cg_stack_before_fork(void);
void cg_stack_after_fork(void);

#endif
