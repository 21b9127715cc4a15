#include "preload/entry/lookup.h"

#include <string.h>

#include "base/options.h"
#include "preload/call/frame.h"
#include "preload/entry/nccl_imports.h"
#include "preload/host/loader.h"
#include "preload/real/bypass.h"
#include "preload/real/driver.h"
#include "preload/real/target.h"
#include "preload/state/limits.h"

/* Whether `symbol` is `name` with suffixes such as _v2 and _ptsz. */
static bool is_form_of(const char *symbol, const char *name)
{
    size_t length = strlen(name);

    return strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '_');
}

static void *ask_driver(const char *name, unsigned entry)
{
    bool is_per_thread = cg_entry_function(entry)->flags & CG_FLAG_PER_THREAD;
    uint64_t flags =
        is_per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_DEFAULT;
    int version = cg_entries[entry].lookup_version;
    CUdriverProcAddressQueryResult outcome;
    void *function = NULL;
    int newest = version;

    /* The driver would refuse, and put an error into the log that the program may show. */
    CG_DRIVER(cuDriverGetVersion, &newest);
    if (version > newest)
        return NULL;
    if (cg_driver.cuGetProcAddress_v2)
        CG_DRIVER(cuGetProcAddress_v2, name, &function, version, flags, &outcome);
    else
        CG_DRIVER(cuGetProcAddress, name, &function, version, flags);
    return function;
}

/* A driver may give one function for several forms; the oldest, plainest one is what it is. */
static bool is_plainer(unsigned entry, unsigned than)
{
    int threads = cg_entry_function(entry)->flags & CG_FLAG_PER_THREAD;
    int other_threads = cg_entry_function(than)->flags & CG_FLAG_PER_THREAD;

    return threads != other_threads
               ? threads < other_threads
               : cg_entries[entry].lookup_version < cg_entries[than].lookup_version;
}

/*
 * A name does not say which ABI it is, and a version beyond the headers' may have a new one. So
 * the function is identified by its address: it is what the driver gives for a known version and
 * default stream, or else unknown, and then CG_ENTRY_COUNT is returned.
 */
static unsigned identify(const char *name, void *function)
{
    unsigned best = CG_ENTRY_COUNT;

    for (unsigned entry = cg_entry_search(name);
         entry < CG_ENTRY_COUNT && strncmp(cg_entry_function(entry)->name, name, strlen(name)) == 0;
         entry++)
        if (cg_entries[entry].lookup_version && is_form_of(cg_entry_function(entry)->name, name) &&
            (best == CG_ENTRY_COUNT || is_plainer(entry, best)) &&
            ask_driver(name, entry) == function)
            best = entry;
    return best;
}

static void substitute(const char *name, void **slot)
{
    cg_driver_load();

    unsigned entry = identify(name, *slot);
    if (entry < CG_ENTRY_COUNT && cg_target_claim(entry, *slot)) {
        *slot = (void *)cg_wrappers[entry];
        return;
    }
    cg_limit_note_unwrapped(name);
    if (cg_bypass_matters(name))
        *slot = cg_bypass_watch(name, *slot);
}

int cg_lookup_substitute(unsigned entry, const uint64_t *args, int status)
{
    const struct cg_function *function = cg_entry_function(entry);
    const char *name = (const char *)args[cg_role_index(function, CG_ROLE_NAME)];
    void **slot = (void **)args[cg_role_index(function, CG_ROLE_RESULT)];

    if (status || !name || !*name || !slot || !*slot || cg_loader_is_own(*slot) ||
        cg_thread.is_in_shim || cg_options_say_off())
        return status;

    CG_WITHIN_SHIM;
    substitute(name, slot);
    cg_nccl_imports_bind();
    return status;
}
