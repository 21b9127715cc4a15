/* What every driver call goes through, and the lookup of functions by name and version. */
#include "internal.h"

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local struct entry *per_thread_entry;
static struct entry *all_entries;

static bool is_listed(const char *list, const char *name)
{
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

void entry_register(struct entry *entry)
{
    const char *without = getenv("FAKE_CUDA_WITHOUT");
    entry->missing = is_listed(without, entry->name) || is_listed(without, entry->symbol);
    entry->next = all_entries;
    all_entries = entry;
}

static struct entry *entry_find(const char *symbol)
{
    struct entry *entry = all_entries;
    while (entry && strcmp(entry->symbol, symbol) != 0)
        entry = entry->next;
    return entry;
}

CUresult entry_begin(struct entry **cache, const char *symbol, enum needs needs)
{
    pthread_mutex_lock(&driver_lock);
    if (!*cache)
        *cache = entry_find(symbol);
    struct entry *called = per_thread_entry ? per_thread_entry : *cache;
    REQUIRE(called && *cache, UNKNOWN);
    called->calls++;
    REQUIRE(!called->missing && !(*cache)->missing, NOT_SUPPORTED);
    REQUIRE(needs == NEEDS_NOTHING || driver_ready, NOT_INITIALIZED);
    if (needs == NEEDS_CONTEXT || (needs == NEEDS_HEALTH && context_current()))
        return context_check(context_current());
    return CUDA_SUCCESS;
}

void entry_end(const CUresult *status)
{
    (void)status;
    per_thread_entry = NULL;
    pthread_mutex_unlock(&driver_lock);
}

unsigned long fake_call_count(const char *symbol)
{
    pthread_mutex_lock(&driver_lock);
    const struct entry *entry = entry_find(symbol);
    unsigned long calls = entry ? entry->calls : 0;
    pthread_mutex_unlock(&driver_lock);
    return calls;
}

static int driver_version(void)
{
    return setting("FAKE_CUDA_VERSION", 13000);
}

API(cuDriverGetVersion, , 2020, int *version)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(version, INVALID_VALUE);
    *version = driver_version();
    return CUDA_SUCCESS;
}

static unsigned long lookups_refused;

unsigned long fake_lookups_refused(void)
{
    return lookups_refused;
}

static CUresult look_up(const char *name, void **function, int version, uint64_t flags,
                        CUdriverProcAddressQueryResult *outcome)
{
    lookups_refused += version > driver_version();
    REQUIRE(name && function && version <= driver_version(), INVALID_VALUE);
    REQUIRE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, INVALID_VALUE);
    bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    const struct entry *best = NULL;

    *outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (const struct entry *entry = all_entries; entry; entry = entry->next) {
        if (entry->missing || strcmp(entry->name, name) != 0 || (entry->per_thread && !per_thread))
            continue;
        *outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (entry->since <= version &&
            (!best || entry->since + entry->per_thread > best->since + best->per_thread))
            best = entry;
    }
    *function = best ? best->function : NULL;
    if (best)
        *outcome = CU_GET_PROC_ADDRESS_SUCCESS;
    return CUDA_SUCCESS;
}

API(cuGetProcAddress, , 11030, const char *name, void **function, int version, uint64_t flags)
{
    ENTER(NEEDS_NOTHING);
    CUdriverProcAddressQueryResult outcome;
    TRY(look_up(name, function, version, flags, &outcome));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

API(cuGetProcAddress, _v2, 12000, const char *name, void **function, int version, uint64_t flags,
    CUdriverProcAddressQueryResult *outcome)
{
    ENTER(NEEDS_NOTHING);
    CUdriverProcAddressQueryResult unwanted;
    return look_up(name, function, version, flags, outcome ? outcome : &unwanted);
}
