/* The functions that a program may look up in the shim. docs/settings.md describes them. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>

#include "base/clock.h"
#include "base/loaded.h"
#include "base/options.h"
#include "preload/call/frame.h"
#include "preload/call/lifecycle.h"
#include "preload/driver/fault.h"
#include "preload/fence/fence.h"
#include "preload/frameworks/notes.h"
#include "preload/progress/monitor.h"
#include "preload/progress/probe.h"
#include "preload/report/report.h"
#include "preload/report/verdicts.h"
#include "preload/stack/labels.h"
#include "preload/stack/python_context.h"
#include "preload/state/tally.h"

#define PUBLIC __attribute__((visibility("default")))
#define LONGEST_WAIT_SECONDS 1e9

/* Programs know these by their numbers. */
enum state { GUARDING, OFF, STEPPED_ASIDE, TOO_LATE };
enum waited { FINISHED, UNFINISHED, CAPTURING };

/* As after dlopen. Programs then find the driver through the C library's dlsym, and not ours. */
static bool is_behind_libc(void)
{
    struct link_map *map;
    Dl_info info;

    if (!dladdr1((void *)is_behind_libc, &info, (void **)&map, RTLD_DL_LINKMAP))
        return false;
    while (map && strcmp(cg_file_name(map->l_name), LIBC_SO) != 0)
        map = map->l_prev;
    return map != NULL;
}

PUBLIC int cudaguard_state(void)
{
    static atomic_bool came_in_time;
    enum cg_phase phase = cg_phase;

    if (!came_in_time && is_behind_libc())
        return TOO_LATE;
    came_in_time = true;
    if (phase == CG_PHASE_OFF || (phase == CG_PHASE_INERT && cg_options_say_off()))
        return OFF;
    return phase == CG_PHASE_ASIDE ? STEPPED_ASIDE : GUARDING;
}

PUBLIC uint64_t cudaguard_kernel_launches(void)
{
    return cg_tallies[CG_TALLY_KERNEL_LAUNCHES];
}

PUBLIC uint64_t cudaguard_position(void)
{
    return cg_record_last_seq();
}

PUBLIC int cudaguard_wait(uint64_t position, double seconds)
{
    if (cg_phase != CG_PHASE_ACTIVE)
        return FINISHED;
    /* From a signal handler or a callback, this thread may hold locks of ours or the driver's. */
    if (cg_thread.is_in_shim || cg_thread.current)
        return CAPTURING;

    CG_WITHIN_SHIM;
    seconds = seconds > 0 ? CG_MIN(seconds, LONGEST_WAIT_SECONDS) : 0;

    bool is_finished = cg_monitor_await(position, (int64_t)(seconds * CG_SECOND));
    bool is_capturing = cg_probes_forbidden();
    if (is_finished && !is_capturing)
        cg_fence_final_check();
    cg_report_findings();
    return is_finished ? FINISHED : is_capturing ? CAPTURING : UNFINISHED;
}

PUBLIC int cudaguard_fault(void)
{
    return cg_report_fault_code();
}

PUBLIC uint64_t cudaguard_verdict_count(void)
{
    return cg_verdicts_count();
}

PUBLIC size_t cudaguard_verdict(uint64_t number, char *to, size_t size)
{
    cg_lifecycle_hook_fork();
    return cg_verdicts_copy(number, to, size);
}

PUBLIC int cudaguard_label(const char *name, const char *value)
{
    cg_lifecycle_hook_fork();
    return name && *name && cg_labels_set(name, value);
}

/* For the Python package alone. */
PUBLIC int cudaguard_python_labels(const void *context, const void *variable, int64_t hash,
                                   const void *value)
{
    cg_lifecycle_hook_fork();
    return cg_python_context_follow(&(struct cg_python_example){context, variable, hash, value});
}

/* For notes.py alone. */
PUBLIC void cudaguard_python_trace(void *hook)
{
    cg_notes_trace_threads(hook);
}

/* For `cudaguard doctor` alone. */
PUBLIC const char *cudaguard_doctor_rehearse(uint64_t address, void *to, size_t size)
{
    return cg_driver_rehearse(address, to, size);
}

/* AddressSanitizer's runtime would refuse to start behind a preload, even one with no malloc. */
__attribute__((visibility("default"), no_sanitize("address"))) const char *
__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
