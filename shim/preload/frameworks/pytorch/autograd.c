/*
 * Each node holds the number of the thread that made it, and that thread's count of nodes at the
 * time. The pair is the key under which the forward operation's stack is kept.
 */
#include "preload/frameworks/pytorch/autograd.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "preload/frameworks/pytorch/pytorch.h"
#include "preload/frameworks/pytorch/version.h"
#include "preload/host/lock.h"
#include "preload/host/peek.h"
#include "preload/stack/labels.h"
#include "preload/stack/python.h"
#include "preload/stack/python_runtime.h"

/* The versions whose nodes have been read in tests/autograd/test_real_torch.py. */
#define KNOWN_MAJOR 2
#define FIRST_KNOWN_MINOR 4
#define LAST_KNOWN_MINOR 16

/* In words. A Node derives from enable_shared_from_this, or later from intrusive_ptr_target. */
#define SEQUENCE_IN_SHARED_NODE 3
#define SEQUENCE_IN_INTRUSIVE_NODE 2
#define THREAD_AFTER_SEQUENCE 3
/* AccumulateGrad's: it belongs to a leaf, not to an operation. */
#define NO_SEQUENCE UINT64_MAX

#define SLOT_BITS 18
#define MOST_PASSES 64
#define LONGEST_NAME 1024

enum knowledge { UNASKED, ASKING, KNOWN, UNKNOWN };

struct pass {
    const void *task;
    cg_stack_id outermost_caller;
    cg_stack_id caller;
    cg_labels_id labels;
};

static _Atomic enum knowledge layout;
static char layout_problem[200];
static atomic_bool has_unseen_passes;

/* A slot holds 32 more bits of its key above a stack's id, so it is read and written whole. */
static _Atomic uint64_t forward_stacks[1 << SLOT_BITS];

/* The lock guards the rest. */
static CG_PROCESS_STATE struct {
    struct cg_lock_PYTORCH_PASSES lock;
    struct pass items[MOST_PASSES]; /* the last used first */
} passes;

static void learn_layout(void)
{
    struct cg_torch_version version = cg_torch_version();
    char which[64] = "this PyTorch's version cannot be told";

    if (version.major == KNOWN_MAJOR && version.minor >= FIRST_KNOWN_MINOR &&
        version.minor <= LAST_KNOWN_MINOR) {
        layout = KNOWN;
        return;
    }
    if (version.major)
        snprintf(which, sizeof which, "this is PyTorch %d.%d", version.major, version.minor);
    snprintf(layout_problem, sizeof layout_problem,
             "Backward work has no forward line: %s, and cudaguard reads the autograd nodes of "
             "%d.%d to %d.%d only.",
             which, KNOWN_MAJOR, FIRST_KNOWN_MINOR, KNOWN_MAJOR, LAST_KNOWN_MINOR);
    layout = UNKNOWN;
}

/* A thread's nodes take slots in turn, and threads start far apart. */
static uint64_t key_of(uint64_t thread, uint64_t sequence)
{
    return sequence + thread * CG_HASH_MULTIPLIER;
}

static _Atomic uint64_t *slot_of(uint64_t key)
{
    return &forward_stacks[key % CG_COUNT(forward_stacks)];
}

void cg_autograd_node_made(uint64_t thread, uint64_t sequence)
{
    const struct cg_backward_scope *scope = cg_backward_scope;
    uint64_t key = key_of(thread, sequence);
    enum knowledge unasked = UNASKED;
    int saved_errno = errno;

    if (CG_UNLIKELY(layout == UNASKED) && atomic_compare_exchange_strong(&layout, &unasked, ASKING))
        learn_layout();

    cg_stack_id stack = layout == UNKNOWN ? 0 : cg_python_capture();
    /* With create_graph, a built-in backward makes nodes too. They stem from its forward line. */
    if (scope && (!stack || stack == scope->nearest_caller))
        stack = scope->step.forward;
    atomic_store_explicit(slot_of(key), key >> SLOT_BITS << 32 | stack, memory_order_relaxed);
    errno = saved_errno;
}

static cg_stack_id forward_of(const uint64_t *node)
{
    /* enable_shared_from_this starts with a pointer to the object itself. */
    const uint64_t *sequence =
        node + (node[1] == (uintptr_t)node ? SEQUENCE_IN_SHARED_NODE : SEQUENCE_IN_INTRUSIVE_NODE);

    if (*sequence == NO_SEQUENCE)
        return 0;

    uint64_t key = key_of(sequence[THREAD_AFTER_SEQUENCE], *sequence);
    uint64_t slot = atomic_load_explicit(slot_of(key), memory_order_relaxed);
    return slot >> 32 == (uint32_t)(key >> SLOT_BITS) ? (cg_stack_id)slot : 0;
}

/* Brings the task's entry to the front; without one, the oldest is cleared for it. */
static struct pass *pass_of(const void *task)
{
    size_t at = 0;

    while (at < MOST_PASSES - 1 && passes.items[at].task != task)
        at++;
    if (at) {
        struct pass found =
            passes.items[at].task == task ? passes.items[at] : (struct pass){.task = task};

        memmove(passes.items + 1, passes.items, at * sizeof *passes.items);
        passes.items[0] = found;
    }
    return passes.items;
}

void cg_autograd_pass_begins(const void *task)
{
    const struct cg_backward *outer = cg_backward_now();
    int saved_errno = errno;
    cg_stack_id caller = cg_python_capture();
    cg_labels_id labels = cg_labels_capture();

    cg_lock(&passes.lock);
    *pass_of(task) =
        (struct pass){task, outer && outer->caller ? outer->caller : caller, caller, labels};
    cg_unlock(&passes.lock);
    errno = saved_errno;
}

void cg_autograd_forget_callers(void)
{
    has_unseen_passes = true;
}

void cg_autograd_enter(struct cg_backward_scope *scope, const void *task, const void *node)
{
    cg_lock(&passes.lock);
    struct pass pass = *pass_of(task);
    cg_unlock(&passes.lock);

    *scope = (struct cg_backward_scope){
        .step.node_class = *(const void *const *)node,
        .step.forward = layout == KNOWN ? forward_of(node) : 0,
        .step.caller = has_unseen_passes ? 0 : pass.outermost_caller,
        .nearest_caller = pass.caller,
        .labels = has_unseen_passes ? 0 : pass.labels,
        .outer = cg_backward_scope,
    };
    cg_backward_scope = scope;
}

void cg_autograd_leave(void)
{
    cg_backward_scope = cg_backward_scope->outer;
}

/* From the C++ ABI's type information. Node::name() would take the GIL for a Python Function. */
char *cg_autograd_node_name(const void *node_class)
{
    uint64_t type_info, text;
    char mangled[LONGEST_NAME] = "_Z";

    if (!cg_peek(&type_info, (uintptr_t)node_class - sizeof type_info, sizeof type_info) ||
        !cg_peek(&text, type_info + sizeof text, sizeof text) ||
        !cg_peek_string(mangled + 2, text, sizeof mangled - 2))
        return NULL;
    /* The mark of a class that is local to its file. */
    if (mangled[2] == '*')
        memmove(mangled + 2, mangled + 3, strlen(mangled + 2));
    return strdup(mangled);
}

const char *cg_autograd_problem(void)
{
    if (!cg_python_readable())
        return NULL;
    if (layout == UNKNOWN)
        return layout_problem;
    return has_unseen_passes ? "Backward work has no line for its backward() call: distributed "
                               "autograd starts passes that cudaguard cannot tell apart."
                             : NULL;
}
