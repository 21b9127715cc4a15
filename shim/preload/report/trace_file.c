#include "preload/report/trace_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/options.h"
#include "base/output.h"
#include "base/shortage.h"
#include "preload/host/process.h"
#include "trace/file.h"

static CG_PROCESS_STATE struct cg_text own_path;
static CG_PROCESS_STATE struct cg_text location;
static CG_PROCESS_STATE char *reason_on_stderr;

/* Once for each reason: every echo would print it all again. */
static void print(const cJSON *trace)
{
    const char *reason = cg_json_text(trace, "reason");

    if (!reason || (reason_on_stderr && strcmp(reason_on_stderr, reason) == 0))
        return;
    free(reason_on_stderr);
    reason_on_stderr = strdup(reason);

    char *text = cg_json_print(trace, false);
    struct cg_text line = {0};
    cg_text_printable_json(&line, text ? text : "");
    cg_text_printf(&line, "\n");
    if (!cg_shortage_happened())
        cg_stderr_write(line.data, line.length);
    cg_text_free(&line);
    cg_json_free_text(text);
}

static void place_anew(const cJSON *trace, const char *text)
{
    char *here = getcwd(NULL, 0);
    const char *chosen = cg_options.dir[0] ? cg_options.dir : here ? here : ".";
    const char *temporary = getenv("TMPDIR");

    cg_text_free(&location);
    if (cg_trace_create(&own_path, chosen, text)) {
        cg_text_printf(&location, "%s", own_path.data);
    } else {
        int error = errno;
        bool is_filed =
            cg_trace_create(&own_path, temporary && *temporary ? temporary : "/tmp", text);

        if (!is_filed)
            print(trace);
        cg_text_printf(&location, "%s (cannot write in %s: %s)",
                       is_filed ? own_path.data : "printed on stderr, above", chosen,
                       strerror(error));
    }
    free(here);
}

const char *cg_trace_file_write(const cJSON *trace)
{
    char *text = cg_json_print(trace, true);

    if (!cg_shortage_happened() && (!own_path.length || !cg_trace_replace(own_path.data, text)))
        place_anew(trace, text);
    cg_json_free_text(text);
    return cg_shortage_happened() && !location.length ? "not written: out of memory"
                                                      : cg_text_string(&location);
}

const char *cg_trace_file_path(void)
{
    return own_path.data;
}
