#include "base/shortage.h"

#include <errno.h>
#include <stdatomic.h>

static void (*_Atomic on_shortage)(bool is_first);
static atomic_bool has_happened;

void cg_shortage_set_hook(void (*hook)(bool is_first))
{
    on_shortage = hook;
}

void *cg_shortage_check(void *memory)
{
    if (memory)
        return memory;

    bool is_first = !atomic_exchange(&has_happened, true);
    if (on_shortage)
        on_shortage(is_first);
    errno = ENOMEM;
    return memory;
}

bool cg_shortage_happened(void)
{
    return has_happened;
}
