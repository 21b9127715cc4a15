#include "explain/cause/cause.h"

#include <stdlib.h>
#include <string.h>

#include "explain/cause/address.h"
#include "explain/cause/exception.h"
#include "explain/cause/story.h"
#include "explain/cause/torch_checks.h"
#include "explain/cause/value_json.h"
#include "explain/code/demangle.h"
#include "explain/code/signature.h"
#include "explain/writer/writer.h"

/* A function's name, as far as compilers and the demangler spell it alike. */
struct outline {
    struct cg_text name; /* with its scopes, and any result but void */
    int params;          /* 0 if they are not listed */
};

static struct outline outline_of(const char *function)
{
    const char *with = strstr(function, " [with ");
    char *declared = strndup(function, with ? (size_t)(with - function) : SIZE_MAX);
    struct outline outline = {.params = cg_signature_count(declared)};

    cg_signature_untemplated(&outline.name, declared);
    free(declared);
    return outline;
}

/* A device function may share a kernel's name. PyTorch's assertions give the bare name only. */
static bool is_same_function(const char *function, const char *kernel)
{
    struct outline named = outline_of(function);
    struct outline own = outline_of(kernel);
    const char *name = cg_text_string(&own.name);

    if (!named.params && strrchr(name, ':'))
        name = strrchr(name, ':') + 1;

    bool is_same = *name && strcmp(name, cg_text_string(&named.name)) == 0 &&
                   (!named.params || !own.params || named.params == own.params);
    cg_text_free(&named.name);
    cg_text_free(&own.name);
    return is_same;
}

bool cg_is_named_by(const cJSON *error, const cJSON *call, const struct cg_process *process)
{
    const cJSON *assertion = cg_json_get(error, "assertion");
    char *excepted = cg_demangle(cg_json_words(cg_json_get(error, "exception"), "kernel"));
    bool is_named = is_same_function(*excepted ? excepted : cg_json_words(assertion, "function"),
                                     cg_json_words(cg_json_get(call, "kernel"), "name"));

    free(excepted);
    /* Without the process, the trace may be a stranger's, and its file any. */
    return is_named || (assertion && process && cg_inductor_asserted(assertion, call));
}

bool cg_has_evidence(const cJSON *error)
{
    return cg_is_assertion(error) || cg_fault_range(error, &(uint64_t){0}, &(uint64_t){0});
}

static void weigh_assertion(struct cg_evidence *evidence, const cJSON *assertion, const cJSON *call,
                            struct cg_process *process)
{
    evidence->is_computed =
        cg_inductor_find(&evidence->value, &evidence->check, assertion, call, process);
    if (evidence->is_computed || cg_torch_find(&evidence->value, assertion, call, process))
        evidence->weight = CG_FAILS_CHECK;
}

static void weigh_address(struct cg_evidence *evidence, uint64_t start, uint64_t span,
                          const cJSON *call, struct cg_process *process)
{
    if (cg_address_in_stray(start, span, call)) {
        evidence->weight = CG_LIES_THERE;
    } else if (cg_address_wrapped(start, call)) {
        evidence->weight = CG_LEADS_THERE;
        cg_lead_find(&evidence->lead, start, span, call, process);
    } else if (cg_lead_find(&evidence->lead, start, span, call, process) &&
               !evidence->lead.is_count) {
        evidence->weight = CG_LEADS_THERE;
    } else if (cg_address_beside(start, span, call)) {
        evidence->weight = CG_BESIDE;
    }
}

void cg_evidence_gather(struct cg_evidence *evidence, const cJSON *error, const cJSON *call,
                        struct cg_process *process)
{
    uint64_t start, span;

    *evidence = (struct cg_evidence){0};
    if (cg_is_assertion(error) && process)
        weigh_assertion(evidence, cg_json_get(error, "assertion"), call, process);
    else if (cg_fault_range(error, &start, &span))
        weigh_address(evidence, start, span, call, process);
}

static cJSON *value_json(const struct cg_evidence *evidence, const cJSON *call, int room)
{
    const struct cg_bad_value *found = &evidence->value;

    if (!found->count)
        return evidence->lead.source ? cg_lead_json(&evidence->lead, room) : NULL;

    cJSON *json = cg_checked_value_json(found, call, room);
    uint64_t change =
        (uint64_t)evidence->check.index -
        (uint64_t)cg_element_integer(found->check.operand.element, found->offenders->bits);
    if (evidence->is_computed)
        cg_json_set(json, "check", cg_json_string(evidence->check.text));
    if (evidence->is_computed && change && change != (uint64_t)found->check.bound) {
        cg_json_remove(json, "story");
        cg_json_set(json, "computed", cg_json_bool(true));
    }
    return json;
}

static cJSON *computed_index_json(const struct cg_evidence *evidence)
{
    cJSON *json = evidence->check.has_no_load ? cg_json_object() : NULL;

    cg_json_set(json, "reaches", cg_json_signed(evidence->check.index));
    cg_json_set(json, "bound", cg_json_signed(evidence->value.check.bound));
    cg_json_set(json, "check", cg_json_string(evidence->check.text));
    return json;
}

/* Its address is 0 if no bad value lies in memory. */
static struct cg_bad_bytes bad_bytes(const struct cg_evidence *evidence)
{
    const struct cg_bad_value *found = &evidence->value;

    if (found->count)
        return (struct cg_bad_bytes){found->offenders->address, found->check.operand.element,
                                     found->offenders->bits};
    return (struct cg_bad_bytes){evidence->lead.address, evidence->lead.element,
                                 evidence->lead.bits};
}

void cg_cause_set(cJSON *culprit, const cJSON *error, const struct cg_evidence *evidence,
                  struct cg_process *process)
{
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    bool is_about_call = evidence->weight || cg_json_is(culprit, "certainty", "exact");
    cJSON *cause = cg_json_object();
    uint64_t start, span;

    if (cg_fault_range(error, &start, &span))
        cg_json_set(cause, "address",
                    cg_address_json(start, span, is_about_call ? call : NULL,
                                    evidence->lead.source ? &evidence->lead : NULL, process));

    cg_json_set(cause, "value", value_json(evidence, call, process ? process->values_left : 0));
    cg_json_set(cause, "computed_index", computed_index_json(evidence));
    if (bad_bytes(evidence).address)
        cg_json_set(cause, "writer", cg_writer_find(process, call, bad_bytes(evidence)));
    cg_story_heed_writer(cause);
    if (process && process->ran_out_of_time)
        cg_json_set(cause, "stopped", cg_json_string("time"));
    if (cg_json_first(cause))
        cg_json_set(culprit, "cause", cause);
    else
        cg_json_delete(cause);
}
