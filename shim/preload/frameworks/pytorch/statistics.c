#include "preload/frameworks/pytorch/statistics.h"

#include <stdlib.h>

#include "base/util.h"
#include "preload/frameworks/in_place.h"
#include "preload/frameworks/pytorch/pool.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/state/devices.h"

#define METHOD(name) CG_PYTORCH_ALLOCATOR name
/* PyTorch counts a tensor as a multiple of this. */
#define BLOCK_UNIT 512

/* c10::CachingAllocator::Stat. */
struct stat {
    int64_t current;
    int64_t peak;
    int64_t allocated;
    int64_t freed;
};

/* DeviceStats begins with these, each for all pools, the small one and the large one. */
enum { ALLOCATIONS, SEGMENTS, ACTIVE, SPLIT, ALLOCATED_BYTES, RESERVED_BYTES, ACTIVE_BYTES };

struct account {
    struct stat tensors;
    struct stat bytes;
    double fraction; /* 0 if none is set */
};

static struct {
    cg_torch_report_fn report;
    void *(*get)(struct stat (*result)[3], void *self, int8_t device);
    void (*reset_peaks)(void *self, int8_t device);
    void (*set_fraction)(void *self, double fraction, int8_t device);
} native;

static CG_PROCESS_STATE struct cg_lock_PYTORCH_STATISTICS lock;
static struct account accounts[CG_MOST_DEVICES];

static struct account *account_of(int device)
{
    return &accounts[(unsigned)device % CG_MOST_DEVICES];
}

static void change(struct stat *stat, int64_t amount)
{
    stat->current += amount;
    stat->peak = CG_MAX(stat->peak, stat->current);
    *(amount > 0 ? &stat->allocated : &stat->freed) += llabs(amount);
}

void cg_pytorch_count(void *data, int64_t size, int device)
{
    int64_t sign = size < 0 ? -1 : 1;
    int64_t bytes = sign * CG_ROUND_UP(llabs(size), BLOCK_UNIT);
    struct account *account = account_of(device);

    cg_lock(&lock);
    change(&account->tensors, sign);
    change(&account->bytes, bytes);
    size_t total = (size_t)account->bytes.current;
    cg_unlock(&lock);
    if (native.report)
        native.report(data, bytes, total, total,
                      (struct cg_torch_device){CG_TORCH_CUDA, (int8_t)device});
}

bool cg_pytorch_is_within_limit(size_t size, int device)
{
    const struct account *account = account_of(device);

    CG_HOLD(&lock);
    return !account->fraction || !cg_device(device) ||
           (double)account->bytes.current + (double)size <=
               account->fraction * (double)cg_device(device)->memory_total;
}

static void add(struct stat pools[3], const struct stat *own)
{
    /* The figures of another layout would not add up like this. */
    if (pools[0].current != pools[1].current + pools[2].current)
        return;
    for (int i = 0; i < 3; i += 2)
        pools[i] = (struct stat){pools[i].current + own->current, pools[i].peak + own->peak,
                                 pools[i].allocated + own->allocated, pools[i].freed + own->freed};
}

/* The result's size is unknown, so it must stay in place. */
__attribute__((used)) static void *get(struct stat (*result)[3], void *self, int8_t device)
{
    const struct account *account = account_of(device);

    CG_CALL_IN_PLACE(native.get, result, self, device);
    CG_HOLD(&lock);
    add(result[ALLOCATIONS], &account->tensors);
    add(result[ACTIVE], &account->tensors);
    for (int i = ALLOCATED_BYTES; i <= ACTIVE_BYTES; i++)
        add(result[i], &account->bytes);
    return result;
}
CG_IN_PLACE_METHOD(get_method, get);

static void reset_peaks(void *self, int8_t device)
{
    struct account *account = account_of(device);

    native.reset_peaks(self, device);
    CG_HOLD(&lock);
    account->tensors.peak = account->tensors.current;
    account->bytes.peak = account->bytes.current;
}

static void set_fraction(void *self, double fraction, int8_t device)
{
    native.set_fraction(self, fraction, device);
    CG_HOLD(&lock);
    account_of(device)->fraction = fraction;
}

size_t cg_pytorch_statistics_start(struct cg_override *overrides)
{
    size_t count = 0;

    native.report = cg_pytorch_symbol(CG_PYTORCH_REPORT);
    overrides[count++] =
        (struct cg_override){METHOD("14getDeviceStatsEa"), get_method, &native.get, true};
    overrides[count++] =
        (struct cg_override){METHOD("14resetPeakStatsEa"), reset_peaks, &native.reset_peaks, true};
    overrides[count++] = (struct cg_override){METHOD("17setMemoryFractionEda"), set_fraction,
                                              &native.set_fraction, true};
    return count;
}
