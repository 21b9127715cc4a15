#include "explain/parameters.h"

#include <string.h>

#include "explain/names.h"
#include "explain/user_line.h"

#define MOST_NAMES 256

cJSON *cg_parameters_ask(const cJSON *calls, struct cg_process *process)
{
    cJSON *question = cg_json_object();
    cJSON *seen = cg_json_object();
    int count = 0;

    CG_JSON_EACH (call, calls) {
        const char *name = cg_json_text(cg_json_get(call, "kernel"), "name");

        /* A kernel with a C++ signature is none of theirs. */
        if (!name || strchr(name, '(') || cg_json_get(seen, name) || count++ >= MOST_NAMES)
            continue;
        cg_json_flag(seen, name, true);
        cg_json_push(cg_json_list(question, "names"), cg_json_string(name));
    }
    cg_json_delete(seen);
    return cg_process_ask(count ? process : NULL, "parameters", question);
}

static bool fits(const cJSON *variant, const cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    uint64_t function = cg_json_word(cg_json_get(cg_maker_of(call), "args"), "f");
    int spare = cg_json_length(cg_json_get(kernel, "params")) -
                cg_json_length(cg_json_get(variant, "params"));

    /* Triton compiles a kernel anew, without the parameter, when that is 1 or None. */
    return cg_json_is(variant, "name", cg_json_words(kernel, "name")) && spare >= 0 &&
           spare <= cg_json_number(variant, "hidden", 0) &&
           (!cg_json_get(variant, "function") || cg_json_word(variant, "function") == function);
}

static bool agree(const cJSON *one, const cJSON *other)
{
    for (; one && other; one = one->next, other = other->next)
        if (!cg_json_is(one, "name", cg_json_words(other, "name")) ||
            strcmp(cg_json_words(one, "type"), cg_json_words(other, "type")) != 0)
            return false;
    return one == other;
}

void cg_parameter_set_name(cJSON *call, cJSON *param, const char *name)
{
    cg_json_set(param, "name", cg_json_string(name));
    CG_JSON_EACH (buffer, cg_json_get(call, "buffers"))
        if (cg_json_number(buffer, "argument", -1) == cg_json_number(param, "index", -2) &&
            !cg_json_get(buffer, "field_offset"))
            cg_json_set(buffer, "parameter", cg_json_string(name));
}

void cg_parameters_name(cJSON *call, const cJSON *known)
{
    const cJSON *declared = NULL;

    CG_JSON_EACH (variant, cg_json_get(call, "buffers") ? cg_json_get(known, "kernels") : NULL) {
        const cJSON *first = cg_json_first(cg_json_get(variant, "params"));

        if (!fits(variant, call))
            continue;
        if (declared && !agree(declared, first))
            return;
        declared = first;
    }
    CG_JSON_EACH (param, declared ? cg_json_get(cg_json_get(call, "kernel"), "params") : NULL) {
        cg_json_flag(param, "hidden", !declared);
        cg_parameter_set_name(call, param, cg_json_text(declared, "name"));
        if (cg_json_text(declared, "type"))
            cg_param_set_type(param, cg_json_text(declared, "type"));
        declared = declared ? declared->next : NULL;
    }
}
