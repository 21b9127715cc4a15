// Stands in for libc10 (with -DPROFILER) and libc10_cuda: the same names, and a very simple pool.
#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace c10
{
struct Device {
    int8_t type, index;
};
__attribute__((visibility("default"))) void reportMemoryUsageToProfiler(void *, int64_t, size_t,
                                                                        size_t, Device);
} // namespace c10

#define EXPORT extern "C" __attribute__((visibility("default")))

#ifdef PROFILER

static int64_t profiled;

void c10::reportMemoryUsageToProfiler(void *, int64_t size, size_t, size_t, Device)
{
    profiled += size;
}

EXPORT int64_t profiled_bytes()
{
    return profiled;
}

#else

extern "C" int cudaGetDeviceCount(int *count);
extern "C" int cudaMalloc(void **pointer, size_t bytes);

namespace c10
{
using Deleter = void (*)(void *);
struct DataPtr {
    void *data;
    std::unique_ptr<void, Deleter> owner;
    Device device;
};

namespace cuda
{
struct __attribute__((visibility("default"))) CUDAStream {
    Device device;
    void *handle;
    void *stream() const;
};

static thread_local void *current_stream;

void *CUDAStream::stream() const
{
    return handle;
}

__attribute__((visibility("default"))) CUDAStream getCurrentCUDAStream(int8_t device)
{
    return {{1, device}, current_stream};
}

namespace CUDACachingAllocator
{
using Pool = std::pair<unsigned long long, unsigned long long>;
struct Shareable {
    ptrdiff_t offset;
    std::string handle;
};
struct Delta {
    std::vector<void *> freed;
    std::vector<DataPtr> made;
};
struct Statistics {
    int64_t figures[12][3][4];
};

namespace Native
{
constexpr size_t SEGMENT = 2 << 20;
static std::map<char *, size_t> blocks;
static char *segments[2];
static int streams_recorded, annotations;

static void report(void *block, int64_t size)
{
#ifndef SILENT
    reportMemoryUsageToProfiler(block, size, 0, 0, {1, 0});
#endif
}

static void take_back(void *block)
{
    report(block, -(int64_t)blocks.at((char *)block));
    blocks.erase((char *)block);
}

struct NativeCachingAllocator {
    bool is_in_pool = false;

    virtual ~NativeCachingAllocator() = default;

    virtual DataPtr allocate(size_t size)
    {
        char *&segment = segments[is_in_pool];

        size = (size + 511) / 512 * 512;
        if (!size)
            return {nullptr, {nullptr, take_back}, {1, 0}};
        if (size > SEGMENT || (!segment && cudaMalloc((void **)&segment, SEGMENT) != 0))
            throw std::runtime_error("out of memory");

        char *at = segment;
        for (auto next = blocks.lower_bound(at); next != blocks.end() && next->first < at + size;
             ++next)
            at = next->first + next->second;
        blocks[at] = size;
        report(at, size);
        return {at, {at, take_back}, {1, 0}};
    }

    virtual DataPtr allocateWithAddress(size_t size, void *at)
    {
        blocks[(char *)at] = size;
        report(at, size);
        return {at, {at, take_back}, {1, 0}};
    }

    virtual Deleter raw_deleter() const
    {
        return take_back;
    }

    virtual void raw_delete(void *block)
    {
        take_back(block);
    }

    virtual void recordStream(const DataPtr &pointer, CUDAStream)
    {
        streams_recorded += pointer.owner.get_deleter() == take_back;
    }

    virtual void beginAllocateToPool(int8_t, Pool, std::function<bool(void *)>)
    {
        is_in_pool = true;
    }

    virtual void endAllocateToPool(int8_t, Pool)
    {
        is_in_pool = false;
    }

    virtual Delta setCheckpointPoolState(int8_t, std::shared_ptr<size_t> size)
    {
        Delta delta;

        delta.made.push_back(NativeCachingAllocator::allocate(*size));
        return delta;
    }

    virtual Shareable shareIpcHandle(void *)
    {
        return {0, std::string(66, 'n')};
    }

    virtual void annotateMemory(const void *block, const std::string &)
    {
        if (!blocks.count((char *)block))
            throw std::runtime_error("not a block");
        annotations++;
    }

    virtual Statistics getDeviceStats(int8_t)
    {
        return {};
    }

    virtual std::string name()
    {
        return "native";
    }
};

static NativeCachingAllocator instance;
} // namespace Native

__attribute__((visibility("default"))) std::atomic<Native::NativeCachingAllocator *> allocator;

__attribute__((constructor)) static void choose_allocator()
{
    allocator = &Native::instance;
}
} // namespace CUDACachingAllocator
} // namespace cuda
} // namespace c10

using c10::cuda::CUDACachingAllocator::allocator;

static std::map<void *, c10::DataPtr> tensors;

EXPORT void *tensor_new(size_t size)
{
    static int count, status = cudaGetDeviceCount(&count);

    try {
        c10::DataPtr pointer = allocator.load()->allocate(size);
        return status ? nullptr : tensors.emplace(pointer.data, std::move(pointer)).first->first;
    } catch (const std::runtime_error &) {
        return nullptr;
    }
}

EXPORT void *tensor_from_checkpoint(size_t size)
{
    auto delta = allocator.load()->setCheckpointPoolState(0, std::make_shared<size_t>(size));

    return tensors.emplace(delta.made[0].data, std::move(delta.made[0])).first->first;
}

EXPORT void tensor_at(size_t size, void *at)
{
    tensors.emplace(at, allocator.load()->allocateWithAddress(size, at));
}

EXPORT void report_block(void *block, int64_t size)
{
    c10::cuda::CUDACachingAllocator::Native::report(block, size);
}

EXPORT void tensor_delete(void *data)
{
    tensors.erase(data);
}

EXPORT bool has_standard_deleter(void *data)
{
    return tensors.at(data).owner.get_deleter() == allocator.load()->raw_deleter();
}

EXPORT int record_stream(void *data, void *stream)
{
    allocator.load()->recordStream(tensors.at(data), {{1, 0}, stream});
    return c10::cuda::CUDACachingAllocator::Native::streams_recorded;
}

EXPORT void set_stream(void *stream)
{
    c10::cuda::current_stream = stream;
}

EXPORT void use_pool(bool is_on)
{
    if (is_on)
        allocator.load()->beginAllocateToPool(0, {1, 0}, [](void *) { return true; });
    else
        allocator.load()->endAllocateToPool(0, {1, 0});
}

EXPORT size_t handle_length(void *data)
{
    return allocator.load()->shareIpcHandle(data).handle.size();
}

EXPORT int annotate(void *data)
{
    allocator.load()->annotateMemory(data, "note");
    return c10::cuda::CUDACachingAllocator::Native::annotations;
}

EXPORT int64_t allocated_bytes()
{
    return allocator.load()->getDeviceStats(0).figures[4][0][0];
}

#endif
