#include "preload/rules/installation.h"

#include <stdlib.h>
#include <string.h>

#include "api/generated/runtime.h"
#include "base/loaded.h"
#include "preload/host/process.h"
#include "preload/real/driver.h"
#include "preload/rules/findings.h"
#include "preload/state/tally.h"

#define VALUE_LIMIT 100

/* Needs no lock. */
static CG_PROCESS_STATE struct {
    /* CUDA_VISIBLE_DEVICES as CUDA found it, the way that messages show it. NULL until then. */
    char *_Atomic visible_at_start;
    atomic_bool has_blamed_driver;
} installation;

static void describe_visible(struct cg_text *text)
{
    const char *value = getenv("CUDA_VISIBLE_DEVICES");

    if (value)
        cg_text_printf(text, "\"%s\"", value);
    else
        cg_text_printf(text, "unset");
}

static void note_start(void)
{
    struct cg_text text = {0};
    char *none = NULL;

    cg_tally(CG_TALLY_CHECKED_INSTALLATION);
    describe_visible(&text);
    if (!atomic_compare_exchange_strong(&installation.visible_at_start, &none, text.data))
        cg_text_free(&text);
}

bool cg_visible_devices_changed(struct cg_text *text)
{
    const char *at_start = installation.visible_at_start;
    struct cg_text now = {0};

    describe_visible(&now);

    bool has_changed = at_start && strcmp(at_start, cg_text_string(&now)) != 0;
    if (has_changed) {
        cg_text_printf(text, "CUDA_VISIBLE_DEVICES changed from ");
        cg_text_printable(text, at_start, VALUE_LIMIT);
        cg_text_printf(text, " to ");
        cg_text_printable(text, cg_text_string(&now), VALUE_LIMIT);
        cg_text_printf(text,
                       " too late, after CUDA had started. Set it before the first CUDA call");
    }
    cg_text_free(&now);
    return has_changed;
}

static void check_visible_devices(struct cg_record *call)
{
    struct cg_text text = {0};

    if (cg_breaks(CG_RULE_INSTALL_VISIBLE_DEVICES, cg_visible_devices_changed(&text)))
        cg_flag(call, CG_RULE_INSTALL_VISIBLE_DEVICES, "%s", cg_text_string(&text));
    cg_text_free(&text);
}

struct runtime_search {
    struct cg_record *call;
    int driver_version;
};

static bool blame_if_newer(const char *path, void *context)
{
    const struct runtime_search *search = context;
    const char *file = cg_file_name(path);
    const char *suffix =
        strncmp(file, "libcudart", strlen("libcudart")) ? NULL : strstr(file, ".so.");
    long major = suffix ? strtol(suffix + strlen(".so."), NULL, 10) : 0;
    int driver = search->driver_version;

    if (!major || cg_keeps(CG_RULE_INSTALL_DRIVER_TOO_OLD, major <= driver / 1000))
        return true;
    if (!atomic_exchange(&installation.has_blamed_driver, true))
        cg_flag(search->call, CG_RULE_INSTALL_DRIVER_TOO_OLD,
                "the driver supports CUDA %d.%d, but the runtime %s needs %ld.0 or later. Update "
                "the driver, or install builds for CUDA %d",
                driver / 1000, driver % 1000 / 10, path, major, driver / 1000);
    return false;
}

/* The runtime gives the same status where there is no driver at all, which is no mistake. */
static void check_driver_version(struct cg_record *call)
{
    struct runtime_search search = {call, 0};

    if (!installation.has_blamed_driver &&
        CG_DRIVER(cuDriverGetVersion, &search.driver_version) == CUDA_SUCCESS &&
        search.driver_version > 0)
        cg_loaded_visit(blame_if_newer, &search);
}

void cg_installation_check(struct cg_record *call)
{
    const struct cg_function *function = call->function;
    /* The driver may have been initialised by a route that the shim does not see. */
    bool proves_start =
        function->effect == CG_EFFECT_INIT || function->effect == CG_EFFECT_PRIMARY_RETAIN;

    if (function->api == CG_API_RUNTIME && call->status == cudaErrorInsufficientDriver)
        check_driver_version(call);
    else if (proves_start && !call->status && !installation.visible_at_start)
        note_start();
    else if (function->effect == CG_EFFECT_PRIMARY_RETAIN)
        check_visible_devices(call);
}

void cg_installation_explain_fault(struct cg_record *call, int code)
{
    /* What a pointer of the wrong GPU leads to. */
    if (code == CUDA_ERROR_ILLEGAL_ADDRESS)
        check_visible_devices(call);
}
