/* The program that runs a bundle once. replay/order.h says how it is told what to do. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/shortage.h"
#include "bundle/file.h"
#include "replayer/ending.h"
#include "replayer/kernel.h"
#include "replayer/launch.h"
#include "replayer/memory.h"

static struct cg_order *open_order(void)
{
    struct stat status;

    if (fstat(CG_ORDER_FD, &status) != 0 || (size_t)status.st_size < sizeof(struct cg_order))
        return NULL;

    struct cg_order *order =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, CG_ORDER_FD, 0);
    return order != MAP_FAILED && order->format == CG_ORDER_FORMAT ? order : NULL;
}

static void read_bundle(struct cg_bundle *bundle)
{
    struct cg_text problem = {0};

    if (!cg_bundle_read(CG_BUNDLE_FD, bundle, &problem))
        cg_give_up(CG_REPLAY_FAILED, "the bundle %s", cg_text_string(&problem));
}

static void insist_on(const struct cg_span *taken)
{
    if (taken)
        cg_give_up(CG_REPLAY_ADDRESS_TAKEN,
                   "the addresses from %#" PRIx64 " on could not be had in a new process",
                   taken->start);
}

/* Before the driver and its libraries are loaded. */
static struct cg_spans read_and_hold(struct cg_bundle *bundle)
{
    read_bundle(bundle);

    struct cg_spans spans = cg_spans_of(bundle);
    /* The bundle itself may lie in the way. */
    if (cg_spans_hold(spans)) {
        cg_bundle_free(bundle);
        insist_on(cg_spans_hold(spans));
        read_bundle(bundle);
    }
    if (bundle->fault.has_address)
        cg_address_keep_empty(bundle->fault.address);
    return spans;
}

static unsigned char *target_of(const struct cg_order_edit *edit, const struct cg_bundle *bundle)
{
    struct cg_bytes params = bundle->param_bytes;

    if (!edit->is_parameter)
        return cg_bundle_memory(bundle, edit->place, edit->size);
    return edit->place <= params.size && edit->size <= params.size - edit->place
               ? params.data + edit->place
               : NULL;
}

static void apply_edits(const struct cg_order *order, struct cg_bundle *bundle)
{
    const char *next = (const char *)(order + 1);

    for (uint64_t i = 0; i < order->edit_count; i++) {
        struct cg_order_edit edit;

        memcpy(&edit, next, sizeof edit);
        next += sizeof edit;

        unsigned char *target = target_of(&edit, bundle);
        if (!target)
            cg_give_up(CG_REPLAY_FAILED, "the bytes to be changed were not saved");
        if (edit.is_zeros) {
            memset(target, 0, edit.size);
        } else {
            memcpy(target, next, edit.size);
            next += edit.size;
        }
    }
}

static void run_out_of_memory(bool is_first)
{
    (void)is_first;
    cg_give_up(CG_REPLAY_FAILED, "the host has too little free memory");
}

/* The driver aborts after a GPU core dump, which is no reason for the system to take one too. */
static void end_quietly(int signal)
{
    _exit(128 + signal);
}

int main(void)
{
    struct cg_order *order = open_order();
    struct cg_bundle bundle = {0};

    if (!order) {
        cg_say("this program is started by cudaguard. To run a bundle, use 'cudaguard replay'.");
        return 2;
    }
    cg_ending_prepare(order);
    cg_shortage_set_hook(run_out_of_memory);
    signal(SIGABRT, end_quietly);
    /* Its starter may have been killed, and a tool between them may not notice. */
    cg_end_at(order->deadline, "time ran out");

    struct cg_spans spans = read_and_hold(&bundle);
    apply_edits(order, &bundle);
    cg_gpu_load_driver(order);
    cg_spans_release(spans);
    CG_MUST(cuInit, 0);
    /* Before a context takes addresses, if the driver allows that. */
    cg_spans_reserve(spans);

    CUdevice device = cg_gpu_open(order, &bundle);
    insist_on(cg_spans_reserve(spans));

    CUfunction function = cg_kernel_load(order, &bundle);
    cg_memory_restore(&bundle, spans, device);
    cg_launch_and_wait(function, device, order, &bundle);
    /* What the kernel has printed. */
    fflush(NULL);
    order->is_finished = true;
    if (order->is_alone)
        cg_say("the launch ended with %s", cg_gpu_error_name((CUresult)cg_outcome->code));
    return cg_replay_exit_status(cg_outcome->end);
}
