#include "preload/progress/races.h"

#include "preload/progress/progress.h"
#include "preload/rules/findings.h"
#include "preload/rules/launch.h"
#include "preload/state/blocks.h"
#include "preload/state/pointers.h"

static void check_reuse(const struct cg_pointer *pointer, void *context)
{
    struct cg_record *call = context;
    struct cg_allocation segment;
    struct cg_block block;
    struct cg_block successor;
    struct cg_text kernel = {0};

    /* If the successor's stream waited for this launch, it has finished nothing since. */
    if (!cg_allocation_find_as_of(pointer->address, call->seq, &segment) ||
        !cg_block_find_as_of(pointer->address, call->seq, &segment, &block) ||
        cg_keeps(CG_RULE_MEM_BLOCK_REUSED,
                 !block.range.freed.function || cg_allocation_was_freed(&block.range, call->seq) ||
                     !cg_block_find_successor(&block, &successor) || !successor.stream ||
                     successor.stream == call->stream ||
                     !cg_progress_is_past(successor.stream, successor.range.made.seq)))
        return;
    cg_launch_describe_kernel(&kernel, call->launch->kernel->name);
    cg_flag_with(call, CG_RULE_MEM_BLOCK_REUSED, (struct cg_evidence){.allocation = &block.range},
                 "the likely cause: argument %u of %s was freed, and its memory given to a tensor "
                 "on stream %#lx, before this launch on stream %#lx had finished. Call "
                 "record_stream on the tensor, or keep it alive",
                 pointer->param, cg_text_string(&kernel), successor.stream, (uint64_t)call->stream);
    cg_text_free(&kernel);
}

void cg_races_explain(struct cg_record *call)
{
    if (call->launch)
        cg_launch_visit_pointers(call->launch, check_reuse, call);
}
