/* Small macros that every layer uses. */
#ifndef CG_BASE_UTIL_H
#define CG_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The same on every architecture. Older headers lack it, and older kernels refuse it. */
#define CG_SYS_CLOSE_RANGE 436
#define CG_CACHE_LINE 64
/* 2^64 divided by the golden ratio. */
#define CG_HASH_MULTIPLIER 0x9e3779b97f4a7c15UL

#define CG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CG_ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define CG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CG_INLINE static inline __attribute__((always_inline))
#define CG_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

/* Starts fetching memory that is about to be written. NULL would cost a walk of the page tables. */
CG_INLINE void cg_prefetch(const void *memory, size_t size)
{
    if (!memory)
        return;
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += CG_CACHE_LINE)
        __builtin_prefetch((const char *)memory + at, 1);
}

static inline bool cg_lies_within(uint64_t address, uint64_t size, uint64_t base, uint64_t length)
{
    return address - base < length && size <= base + length - address;
}

static inline uint64_t cg_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * CG_HASH_MULTIPLIER;
    return hash ^ hash >> 32;
}

#endif
