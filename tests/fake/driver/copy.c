/* Copies and sets. Every copy becomes a 3-D one, and every set a 2-D one. */
#include "internal.h"

/* One end of a copy. */
struct side {
    CUmemorytype type;
    CUdeviceptr start;
    size_t pitch, slice;
};

#define SIDE(copy, end)                                                                            \
    make_side((copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Device, (copy)->end##Pitch, \
              (copy)->end##Height, (copy)->end##XInBytes, (copy)->end##Y, (copy)->end##Z)

static struct side make_side(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch,
                             size_t height, size_t x, size_t y, size_t z)
{
    CUdeviceptr base = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (struct side){type, base + x + (y + z * height) * pitch, pitch, pitch * height};
}

static bool is_empty(const CUDA_MEMCPY3D *copy)
{
    return !copy->WidthInBytes || !copy->Height || !copy->Depth;
}

static size_t extent(struct side side, const CUDA_MEMCPY3D *copy)
{
    return (copy->Depth - 1) * side.slice + (copy->Height - 1) * side.pitch + copy->WidthInBytes;
}

static bool is_pageable(struct side side)
{
    return side.type != CU_MEMORYTYPE_DEVICE && !is_device_address(side.start) &&
           !region_find(side.start);
}

static bool is_valid(struct side side, const CUDA_MEMCPY3D *copy)
{
    if (!side.start || (copy->Height > 1 && side.pitch < copy->WidthInBytes))
        return false;
    return is_pageable(side) || range_is_mapped(side.start, extent(side, copy));
}

CUresult copy_check(const CUDA_MEMCPY3D *copy)
{
    REQUIRE(copy, INVALID_VALUE);
    REQUIRE(is_empty(copy) || (is_valid(SIDE(copy, src), copy) && is_valid(SIDE(copy, dst), copy)),
            INVALID_VALUE);
    return CUDA_SUCCESS;
}

/* Where the byte at `address` lives. Cuts `*bytes` down to those that follow it there. */
static char *locate(CUdeviceptr address, size_t *bytes)
{
    const struct region *region = region_find(address);
    if (!region)
        return (char *)address;
    if (*bytes > region->base + region->bytes - address)
        *bytes = region->base + region->bytes - address;
    return region->backing + (address - region->base);
}

static void copy_row(CUdeviceptr to, CUdeviceptr from, size_t width)
{
    for (size_t done = 0, bytes; done < width; done += bytes) {
        bytes = width - done;
        const char *source = locate(from + done, &bytes);
        char *target = locate(to + done, &bytes);
        memmove(target, source, bytes);
    }
}

/* Checks again, because the memory may have been freed since the call. */
CUresult copy_run(const CUDA_MEMCPY3D *copy)
{
    REQUIRE(copy_check(copy) == CUDA_SUCCESS, ILLEGAL_ADDRESS);
    struct side from = SIDE(copy, src), to = SIDE(copy, dst);
    for (size_t z = 0; z < copy->Depth; z++) {
        for (size_t y = 0; y < copy->Height; y++)
            copy_row(to.start + z * to.slice + y * to.pitch,
                     from.start + z * from.slice + y * from.pitch, copy->WidthInBytes);
    }
    return CUDA_SUCCESS;
}

enum timing { ASYNC, SYNC };

static CUresult submit_copy(const CUDA_MEMCPY3D *copy, CUstream stream, enum timing timing)
{
    TRY(stream_resolve(&stream));
    TRY(copy_check(copy));
    if (is_empty(copy))
        return CUDA_SUCCESS;
    struct work work = {.kind = COPY, .copy = *copy};
    struct side from = SIDE(copy, src), to = SIDE(copy, dst);

    /* Between device buffers no copy waits; into pageable memory every copy does. */
    bool on_device = is_device_address(from.start) && is_device_address(to.start);
    bool waits = timing == SYNC ? !on_device : is_pageable(to) && !stream->capture;
    if (timing == SYNC)
        TRY(capture_check_stream(stream));
    if (waits)
        TRY(capture_check_unsafe_call());

    /* The caller may reuse a pageable source as soon as the call returns. */
    if (!waits && !stream->capture && is_pageable(from)) {
        TRY(capture_check_stream(stream));
        work.staging = allocate_zeroed(extent(from, copy));
        work.copy.srcHost = memcpy(work.staging, (void *)from.start, extent(from, copy));
        work.copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        work.copy.srcXInBytes = work.copy.srcY = work.copy.srcZ = 0;
    }
    TRY(stream_submit(stream, &work));
    return waits ? stream_finish(stream) : CUDA_SUCCESS;
}

static CUresult copy_1d(CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type,
                        CUdeviceptr from, size_t bytes, CUstream stream, enum timing timing)
{
    CUDA_MEMCPY3D copy = {.srcMemoryType = from_type,
                          .srcHost = (void *)from,
                          .srcDevice = from,
                          .dstMemoryType = to_type,
                          .dstHost = (void *)to,
                          .dstDevice = to,
                          .WidthInBytes = bytes,
                          .Height = 1,
                          .Depth = 1};
    return submit_copy(&copy, stream, timing);
}

static CUresult copy_2d(const CUDA_MEMCPY2D *flat, CUstream stream, enum timing timing)
{
    REQUIRE(flat, INVALID_VALUE);
#define SAME(field) .field = flat->field
    CUDA_MEMCPY3D copy = {SAME(srcXInBytes),   SAME(srcY),     SAME(srcMemoryType), SAME(srcHost),
                          SAME(srcDevice),     SAME(srcPitch), SAME(dstXInBytes),   SAME(dstY),
                          SAME(dstMemoryType), SAME(dstHost),  SAME(dstDevice),     SAME(dstPitch),
                          SAME(WidthInBytes),  SAME(Height),   .Depth = 1};
    return submit_copy(&copy, stream, timing);
}

CUresult set_check(const CUDA_MEMSET_NODE_PARAMS *set)
{
    REQUIRE(set && (set->elementSize == 1 || set->elementSize == 2 || set->elementSize == 4),
            INVALID_VALUE);
    if (!set->width || !set->height)
        return CUDA_SUCCESS;
    REQUIRE(set->dst % set->elementSize == 0 && set->width <= FAKE_DEVICE_BYTES, INVALID_VALUE);
    size_t row = set->width * set->elementSize;
    REQUIRE(set->height == 1 || set->pitch >= row, INVALID_VALUE);
    REQUIRE(range_is_mapped(set->dst, (set->height - 1) * set->pitch + row), INVALID_VALUE);
    return CUDA_SUCCESS;
}

CUresult set_run(const CUDA_MEMSET_NODE_PARAMS *set)
{
    REQUIRE(set_check(set) == CUDA_SUCCESS, ILLEGAL_ADDRESS);
    size_t row = set->width * set->elementSize;
    for (size_t y = 0; y < set->height; y++) {
        for (size_t done = 0, bytes; done < row; done += bytes) {
            bytes = row - done;
            char *target = locate(set->dst + y * set->pitch + done, &bytes);
            for (size_t i = 0; i < bytes; i++)
                target[i] = (char)(set->value >> 8 * (i & (set->elementSize - 1)));
        }
    }
    return CUDA_SUCCESS;
}

/* Even the forms without "Async" do not wait. */
static CUresult submit_set(CUDA_MEMSET_NODE_PARAMS set, CUstream stream, enum timing timing)
{
    TRY(stream_resolve(&stream));
    TRY(set_check(&set));
    if (timing == SYNC)
        TRY(capture_check_stream(stream));
    return stream_submit(stream, &(struct work){.kind = SET, .set = set});
}

/* Defines a function and its Async form. `call` may use `stream` and `timing`. */
#define WITH_STREAM(...) (__VA_ARGS__, stream)
#define SYNC_AND_ASYNC(name, abi, async_abi, since, call, arguments, ...)                          \
    STREAM_API(name, abi, _ptds, since, arguments, __VA_ARGS__)                                    \
    {                                                                                              \
        ENTER(NEEDS_CONTEXT);                                                                      \
        CUstream stream = NULL;                                                                    \
        enum timing timing = SYNC;                                                                 \
        return call;                                                                               \
    }                                                                                              \
    STREAM_API(name##Async, async_abi, _ptsz, since, WITH_STREAM arguments, __VA_ARGS__,           \
               CUstream stream)                                                                    \
    {                                                                                              \
        ENTER(NEEDS_INIT);                                                                         \
        enum timing timing = ASYNC;                                                                \
        return call;                                                                               \
    }

#define COPY_1D(to_type, from_type)                                                                \
    copy_1d(CU_MEMORYTYPE_##to_type, (CUdeviceptr)to, CU_MEMORYTYPE_##from_type,                   \
            (CUdeviceptr)from, bytes, stream, timing)

#define SET_2D(pitch, height)                                                                      \
    submit_set((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof(value), width, height}, stream,  \
               timing)

SYNC_AND_ASYNC(cuMemcpy, , , 4000, COPY_1D(UNIFIED, UNIFIED), (to, from, bytes), CUdeviceptr to,
               CUdeviceptr from, size_t bytes)
SYNC_AND_ASYNC(cuMemcpyHtoD, _v2, _v2, 3020, COPY_1D(DEVICE, HOST), (to, from, bytes),
               CUdeviceptr to, const void *from, size_t bytes)
SYNC_AND_ASYNC(cuMemcpyDtoH, _v2, _v2, 3020, COPY_1D(HOST, DEVICE), (to, from, bytes), void *to,
               CUdeviceptr from, size_t bytes)
SYNC_AND_ASYNC(cuMemcpyDtoD, _v2, _v2, 3020, COPY_1D(DEVICE, DEVICE), (to, from, bytes),
               CUdeviceptr to, CUdeviceptr from, size_t bytes)
SYNC_AND_ASYNC(cuMemcpyPeer, , , 4000, COPY_1D(DEVICE, DEVICE),
               (to, to_context, from, from_context, bytes), CUdeviceptr to,
               CUcontext to_context UNUSED, CUdeviceptr from, CUcontext from_context UNUSED,
               size_t bytes)
SYNC_AND_ASYNC(cuMemcpy2D, _v2, _v2, 3020, copy_2d(copy, stream, timing), (copy),
               const CUDA_MEMCPY2D *copy)
SYNC_AND_ASYNC(cuMemcpy3D, _v2, _v2, 3020, submit_copy(copy, stream, timing), (copy),
               const CUDA_MEMCPY3D *copy)
SYNC_AND_ASYNC(cuMemsetD8, _v2, , 3020, SET_2D(0, 1), (to, value, width), CUdeviceptr to,
               unsigned char value, size_t width)
SYNC_AND_ASYNC(cuMemsetD16, _v2, , 3020, SET_2D(0, 1), (to, value, width), CUdeviceptr to,
               unsigned short value, size_t width)
SYNC_AND_ASYNC(cuMemsetD32, _v2, , 3020, SET_2D(0, 1), (to, value, width), CUdeviceptr to,
               unsigned value, size_t width)
SYNC_AND_ASYNC(cuMemsetD2D8, _v2, , 3020, SET_2D(pitch, height), (to, pitch, value, width, height),
               CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height)

API(cuMemcpy3DPeer, , 4000, const CUDA_MEMCPY3D_PEER *copy)
{
    ENTER(NEEDS_CONTEXT);
    CUDA_MEMCPY3D plain;
    REQUIRE(copy, INVALID_VALUE);
    memcpy(&plain, copy, sizeof(plain));
    return submit_copy(&plain, NULL, SYNC);
}

/* Copies nothing. */
API(cuMemcpy3DBatchAsync, _v2, 13000, size_t count UNUSED, CUDA_MEMCPY3D_BATCH_OP *copies UNUSED,
    uint64_t flags UNUSED, CUstream stream UNUSED)
{
    ENTER(NEEDS_INIT);
    return CUDA_SUCCESS;
}

API(cuMemcpyBatchAsync, _v2, 13000, CUdeviceptr *to, CUdeviceptr *from, size_t *bytes, size_t count,
    CUmemcpyAttributes *attributes UNUSED, size_t *indices UNUSED, size_t attribute_count UNUSED,
    CUstream stream)
{
    ENTER(NEEDS_INIT);
    for (size_t i = 0; i < count; i++)
        TRY(copy_1d(CU_MEMORYTYPE_UNIFIED, to[i], CU_MEMORYTYPE_UNIFIED, from[i], bytes[i], stream,
                    ASYNC));
    return CUDA_SUCCESS;
}

API(cuMemcpyWithAttributesAsync, , 13020, CUdeviceptr to, CUdeviceptr from, size_t bytes,
    CUmemcpyAttributes *attributes UNUSED, CUstream stream)
{
    ENTER(NEEDS_INIT);
    return copy_1d(CU_MEMORYTYPE_UNIFIED, to, CU_MEMORYTYPE_UNIFIED, from, bytes, stream, ASYNC);
}

/* Clears each range. Unlike the driver it checks none at the call, so that a test can fault it. */
API(cuMemDiscardBatchAsync, , 13000, CUdeviceptr *starts, size_t *bytes, size_t count,
    uint64_t flags UNUSED, CUstream stream)
{
    ENTER(NEEDS_INIT);
    TRY(stream_resolve(&stream));
    for (size_t i = 0; i < count; i++)
        TRY(stream_submit(stream,
                          &(struct work){.kind = SET, .set = {starts[i], 0, 0, 1, bytes[i], 1}}));
    return CUDA_SUCCESS;
}
