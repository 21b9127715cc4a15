/* The functions that PyTorch calls through the loader, and we watch. */
#include <unistd.h>
#include <unwind.h>

#include "base/output.h"
#include "base/util.h"
#include "preload/frameworks/pytorch/autograd.h"
#include "preload/frameworks/pytorch/pool.h"
#include "preload/host/next_symbol.h"

#define NEXT_SEQUENCE "_ZN2at15sequence_number17get_and_incrementEv"
#define THREAD_NUMBER "_ZN2at14RecordFunction15currentThreadIdEv"
#define COMPUTE_DEPENDENCIES                                                                       \
    "_ZN5torch8autograd6Engine20compute_dependenciesEPNS0_4NodeERNS0_9GraphTaskEm"
#define EVALUATE_FUNCTION                                                                          \
    "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0" \
    "_11InputBufferERKS2_INS0_10ReadyQueueEE"
#define DISTRIBUTED_ENGINE "_ZN5torch11distributed8autograd10DistEngine11getInstanceEv"

#define CALLER __builtin_return_address(0)

/* `task` leads to a shared_ptr, whose first word is the pointer. */
typedef void (*evaluate_fn)(void *engine, const void *const *task, void *node, void *inputs,
                            void *queue);

/* The loader would have refused such a program too. */
static void *required(struct cg_next_symbol *symbol, const void *caller)
{
    void *function = cg_next_symbol(symbol, caller);

    if (CG_UNLIKELY(!function)) {
        cg_say("no loaded library defines %s", symbol->name);
        _exit(127);
    }
    return function;
}

/* at::sequence_number::get_and_increment, which each node's constructor calls. */
CG_WRAPPER uint64_t cg_torch_next_sequence(void)
{
    static struct cg_next_symbol symbol = {.name = NEXT_SEQUENCE}, number = {.name = THREAD_NUMBER};
    uint64_t sequence = ((uint64_t(*)(void))required(&symbol, CALLER))();
    uint64_t (*thread_number)(void) =
        cg_phase == CG_PHASE_ACTIVE ? cg_next_symbol(&number, CALLER) : NULL;

    if (thread_number)
        cg_autograd_node_made(thread_number(), sequence);
    return sequence;
}
CG_EXPORT(cg_torch_next_sequence, NEXT_SEQUENCE "@CUDAGUARD_DRIVER")

/* Engine::compute_dependencies, which runs on the thread that called backward(). */
CG_WRAPPER void cg_torch_compute_dependencies(void *engine, void *root, void *task, uint64_t least)
{
    static struct cg_next_symbol symbol = {.name = COMPUTE_DEPENDENCIES};
    void (*real)(void *, void *, void *, uint64_t) = required(&symbol, CALLER);

    if (cg_phase == CG_PHASE_ACTIVE)
        cg_autograd_pass_begins(task);
    real(engine, root, task, least);
}
CG_EXPORT(cg_torch_compute_dependencies, COMPUTE_DEPENDENCIES "@CUDAGUARD_DRIVER")

/* DistEngine::getInstance. That engine makes its tasks without compute_dependencies. */
CG_WRAPPER void *cg_torch_distributed_engine(void)
{
    static struct cg_next_symbol symbol = {.name = DISTRIBUTED_ENGINE};

    cg_autograd_forget_callers();
    return ((void *(*)(void))required(&symbol, CALLER))();
}
CG_EXPORT(cg_torch_distributed_engine, DISTRIBUTED_ENGINE "@CUDAGUARD_DRIVER")

/*
 * The unwinder calls this as an exception passes through evaluate_in_scope. C's cleanup attribute
 * would do the same, but would make the shim need libgcc_s.
 */
__attribute__((used)) _Unwind_Reason_Code cg_torch_unwinding(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        cg_autograd_leave();
    return _URC_CONTINUE_UNWIND;
}

/* Kept without branches, so that it is compiled in one piece. */
static __attribute__((noinline)) void evaluate_in_scope(void *engine, const void *const *task,
                                                        void *node, void *inputs, void *queue,
                                                        evaluate_fn real)
{
    struct cg_backward_scope scope;

    /* 0x1b: the address is relative and takes four bytes. */
    __asm__(".cfi_personality 0x1b, cg_torch_unwinding");
    cg_autograd_enter(&scope, *task, node);
    real(engine, task, node, inputs, queue);
    cg_autograd_leave();
}

/* Engine::evaluate_function, which runs one node with its hooks and adds up its gradients. */
CG_WRAPPER void cg_torch_evaluate_function(void *engine, const void *const *task, void *node,
                                           void *inputs, void *queue)
{
    static struct cg_next_symbol symbol = {.name = EVALUATE_FUNCTION};
    evaluate_fn real = required(&symbol, CALLER);

    if (cg_phase == CG_PHASE_ACTIVE)
        evaluate_in_scope(engine, task, node, inputs, queue, real);
    else
        real(engine, task, node, inputs, queue);
}
CG_EXPORT(cg_torch_evaluate_function, EVALUATE_FUNCTION "@CUDAGUARD_DRIVER")

/* Through this the allocator tells the profiler of each block. */
CG_WRAPPER void cg_torch_report_memory(void *block, int64_t size, size_t allocated, size_t reserved,
                                       struct cg_torch_device device)
{
    static struct cg_next_symbol symbol = {.name = CG_PYTORCH_REPORT};
    cg_torch_report_fn real = cg_next_symbol(&symbol, CALLER);

    if (cg_phase == CG_PHASE_ACTIVE)
        cg_pytorch_block((uintptr_t)block, size, device);
    if (real)
        real(block, size, allocated, reserved, device);
}
CG_EXPORT(cg_torch_report_memory, CG_PYTORCH_REPORT "@CUDAGUARD_DRIVER")
