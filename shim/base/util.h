/* Small macros that every layer uses. */
#ifndef CG_BASE_UTIL_H
#define CG_BASE_UTIL_H

#define CG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CG_ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define CG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CG_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

#endif
