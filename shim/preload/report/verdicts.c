#include "preload/report/verdicts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/report/run_log.h"

#define MOST_KEPT 64

/* The lock guards the items, and the report's lock the text. */
static CG_PROCESS_STATE struct {
    struct cg_lock_VERDICTS lock;
    char *items[MOST_KEPT];
    _Atomic uint64_t count;
    char *last_text;
} verdicts;

static const cJSON *first_error(const cJSON *task, const cJSON *trace)
{
    CG_JSON_EACH (index, cg_json_get(task, "findings")) {
        const cJSON *finding =
            cg_json_at(cg_json_get(trace, "findings"), (uint64_t)index->valuedouble);

        if (cg_json_is(finding, "severity", "error"))
            return finding;
    }
    return NULL;
}

/* Of several suspects, only the labels that they share are known to be the guilty one's. */
static void set_labels(cJSON *verdict, const cJSON *call, bool has_rivals)
{
    cJSON *labels = cg_json_member(verdict, "labels");

    CG_JSON_EACH (label, cg_json_get(call, "labels")) {
        const cJSON *rival = has_rivals ? call->next : NULL;

        while (rival && cg_json_is(cg_json_get(rival, "labels"), label->string, label->valuestring))
            rival = rival->next;
        if (!rival)
            cg_json_set(labels, label->string, cg_json_string(label->valuestring));
    }
}

static void describe_event(cJSON *verdict, const cJSON *event)
{
    const cJSON *calls = cg_json_get(cg_json_get(event, "culprit"), "calls");
    uint64_t code = cg_json_word(cg_json_get(event, "error"), "code");

    cg_json_set(verdict, "kind", cg_json_string(code ? "fault" : "hang"));
    if (code)
        cg_json_set(verdict, "code", cg_json_unsigned(code));
    if (cg_json_first(calls))
        set_labels(verdict, cg_json_first(calls), true);
}

static void keep(char *item)
{
    cg_run_log_tell_pytest(item);
    cg_lock(&verdicts.lock);
    char *dropped = verdicts.items[verdicts.count % MOST_KEPT];
    verdicts.items[verdicts.count % MOST_KEPT] = item;
    verdicts.count++;
    cg_unlock(&verdicts.lock);
    cg_json_free_text(dropped);
}

void cg_verdicts_add(const cJSON *task, const cJSON *trace, const char *text)
{
    const cJSON *finding = first_error(task, trace);
    double event = cg_json_number(task, "event", -2);

    if (!finding && event < -1)
        return;

    cJSON *verdict = cg_json_object();
    if (event >= -1) {
        describe_event(verdict,
                       event < 0 ? trace
                                 : cg_json_at(cg_json_get(trace, "later_faults"), (uint64_t)event));
    } else {
        cg_json_set(verdict, "kind", cg_json_string("finding"));
        set_labels(verdict, cg_json_get(finding, "call"), false);
    }
    cg_json_set(verdict, "text", cg_json_string(text));
    cg_json_set(verdict, "trace", cg_json_string(cg_json_text(task, "path")));
    keep(cg_json_print(verdict, false));
    cg_json_delete(verdict);
    free(verdicts.last_text);
    verdicts.last_text = strdup(text);
}

const char *cg_verdicts_last_text(void)
{
    return verdicts.last_text;
}

uint64_t cg_verdicts_count(void)
{
    return verdicts.count;
}

size_t cg_verdicts_copy(uint64_t number, char *to, size_t size)
{
    CG_HOLD(&verdicts.lock);

    bool is_kept = number && verdicts.count - number < MOST_KEPT;
    const char *item = is_kept ? verdicts.items[(number - 1) % MOST_KEPT] : NULL;
    return item ? (size_t)snprintf(to, size, "%s", item) : 0;
}
