/* The linker's --wrap sends our own allocations here, so that no failure goes unnoticed. */
#include <stddef.h>

#include "base/shortage.h"

/* `params` and `names` cannot take more parentheses. NOLINTBEGIN(bugprone-macro-parentheses) */
#define CHECKED(name, params, names, is_empty)                                                     \
    void *__real_##name params;                                                                    \
    void *__wrap_##name params                                                                     \
    {                                                                                              \
        void *memory = __real_##name names;                                                        \
                                                                                                   \
        return (is_empty) ? memory : cg_shortage_check(memory);                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CHECKED(malloc, (size_t size), (size), !size)
CHECKED(calloc, (size_t count, size_t size), (count, size), !count || !size)
CHECKED(realloc, (void *old, size_t size), (old, size), !size)
CHECKED(reallocarray, (void *old, size_t count, size_t size), (old, count, size), !count || !size)
CHECKED(strdup, (const char *text), (text), false)
CHECKED(strndup, (const char *text, size_t length), (text, length), false)
