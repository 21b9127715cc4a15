/* The functions by which a program chooses its stderr. base/output.h says why they are watched. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "base/output.h"
#include "preload/host/loader.h"

#define FUNCTIONS(X)                                                                               \
    X(int, dup2, (int from, int to), (from, to), result)                                           \
    X(int, dup3, (int from, int to, int flags), (from, to, flags), result)                         \
    X(FILE *, freopen, (const char *path, const char *mode, FILE *file), (path, mode, file),       \
      result ? fileno(result) : -1)                                                                \
    X(FILE *, freopen64, (const char *path, const char *mode, FILE *file), (path, mode, file),     \
      result ? fileno(result) : -1)

/* They declare. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIND(type, name, params, names, fd) next_##name = cg_loader_find(RTLD_NEXT, #name, NULL);
#define WRAP(type, name, params, names, fd)                                                        \
    static type(*_Atomic next_##name) params;                                                      \
    __attribute__((visibility("default"))) type name params                                        \
    {                                                                                              \
        if (!next_##name)                                                                          \
            FIND(type, name, params, names, fd)                                                    \
                                                                                                   \
        type result = next_##name names;                                                           \
        if ((fd) == STDERR_FILENO)                                                                 \
            cg_stderr_choose();                                                                    \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
FUNCTIONS(WRAP)

/* Now, since the loader must not be entered in a signal handler or after vfork. */
__attribute__((constructor)) static void start(void)
{
    FUNCTIONS(FIND)
    cg_stderr_choose();
    cg_stderr_distrust();
}
