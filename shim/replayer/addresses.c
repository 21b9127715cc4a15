#include "replayer/addresses.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "replayer/gpu.h"

/* The driver takes addresses from the system in such steps, and honours no finer wish. */
#define RESERVATION (UINT64_C(32) << 20)
/* Pinning more would be slow, so the GPU's memory stands in for it. */
#define MOST_PINNED (UINT64_C(64) << 20)

static int by_start(const void *one, const void *other)
{
    const struct cg_span *a = one;
    const struct cg_span *b = other;

    return (a->start > b->start) - (a->start < b->start);
}

static struct cg_span span_of(const struct cg_bundle_range *range, bool is_host)
{
    uint64_t step = is_host ? (uint64_t)getpagesize() : RESERVATION;

    return (struct cg_span){.start = range->address - range->address % step,
                            .end = CG_ROUND_UP(range->address + range->size, step),
                            .is_host = is_host,
                            .is_needed = range->is_reached};
}

/* Where the two kinds meet, the GPU's memory serves for both. Returns whether they did. */
static bool merge(struct cg_spans *spans)
{
    size_t count = 0;
    bool has_widened = false;

    qsort(spans->items, spans->count, sizeof *spans->items, by_start);
    for (size_t i = 0; i < spans->count; i++) {
        struct cg_span next = spans->items[i];
        struct cg_span *last = count ? &spans->items[count - 1] : NULL;

        if (!last || next.start >= last->end) {
            spans->items[count++] = next;
            continue;
        }
        last->end = CG_MAX(last->end, next.end);
        last->is_needed |= next.is_needed;
        if (last->is_host != next.is_host) {
            last->start -= last->start % RESERVATION;
            last->end = CG_ROUND_UP(last->end, RESERVATION);
            last->is_host = false;
            has_widened = true;
        }
    }
    spans->count = count;
    return has_widened;
}

struct cg_spans cg_spans_of(const struct cg_bundle *bundle)
{
    struct cg_spans spans = {calloc(bundle->range_count + 1, sizeof *spans.items),
                             bundle->range_count};

    for (size_t i = 0; i < spans.count; i++) {
        const struct cg_bundle_range *range = &bundle->ranges[i];

        spans.items[i] =
            span_of(range, range->kind != CG_RANGE_DEVICE && range->size <= MOST_PINNED);
    }
    while (merge(&spans))
        continue;
    return spans;
}

static int by_place(const void *address, const void *item)
{
    const struct cg_span *span = item;

    return (*(const uint64_t *)address >= span->end) - (*(const uint64_t *)address < span->start);
}

const struct cg_span *cg_span_at(struct cg_spans spans, uint64_t address)
{
    const struct cg_span *span =
        bsearch(&address, spans.items, spans.count, sizeof *spans.items, by_place);

    return span && span->is_held ? span : NULL;
}

static bool hold(uint64_t start, uint64_t size)
{
    void *got =
        mmap((void *)start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (got != MAP_FAILED && (uintptr_t)got != start)
        munmap(got, size);
    return (uintptr_t)got == start;
}

const struct cg_span *cg_spans_hold(struct cg_spans spans)
{
    for (struct cg_span *span = spans.items; span < spans.items + spans.count; span++) {
        if (span->is_needed && !span->is_held)
            span->is_held = hold(span->start, span->end - span->start);
        if (span->is_needed && !span->is_held)
            return span;
    }
    return NULL;
}

void cg_spans_release(struct cg_spans spans)
{
    for (struct cg_span *span = spans.items; span < spans.items + spans.count; span++) {
        if (span->is_held && !span->is_host) {
            munmap((void *)span->start, span->end - span->start);
            span->is_held = false;
        }
    }
}

static bool reserve(const struct cg_span *span)
{
    uint64_t size = span->end - span->start;
    CUdeviceptr got = 0;

    if (span->is_host)
        return hold(span->start, size);
    if (CG_TRY(cuMemAddressReserve, &got, size, RESERVATION, span->start, 0) != CUDA_SUCCESS)
        return false;
    if (got != span->start)
        CG_TRY(cuMemAddressFree, got, size);
    return got == span->start;
}

const struct cg_span *cg_spans_reserve(struct cg_spans spans)
{
    for (struct cg_span *span = spans.items; span < spans.items + spans.count; span++) {
        span->is_held = span->is_held || reserve(span);
        if (span->is_needed && !span->is_held)
            return span;
    }
    return NULL;
}

void cg_address_keep_empty(uint64_t address)
{
    hold(address - address % (uint64_t)getpagesize(), (uint64_t)getpagesize());
}
