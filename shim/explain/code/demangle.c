#include "explain/code/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "base/text.h"

/* The demangler's stack grows with the name, and a short name can stand for an endless one. */
#define LONGEST_MANGLED 8192
#define LONGEST_READABLE 65536

static struct cg_text readable;
static jmp_buf too_long;

static void append(const char *part, size_t length, void *unused)
{
    (void)unused;
    cg_text_append(&readable, part, length);
    if (readable.length > LONGEST_READABLE)
        longjmp(too_long, 1);
}

static bool demangle(const char *name)
{
    readable.length = 0;
    if (setjmp(too_long))
        return false;
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, append, NULL);
}

char *cg_demangle(const char *name)
{
    return strdup(strlen(name) <= LONGEST_MANGLED && demangle(name) ? readable.data : name);
}
