#include "explain/cause/line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "explain/cause/address.h"
#include "explain/code/sources.h"
#include "explain/describe/argument.h"
#include "explain/describe/event.h"

static bool is_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

/* Its first use in the text, or NULL. */
static const char *find_name(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strstr(at, name)); at++)
        if ((at == text || !is_of_name(at[-1])) && !is_of_name(at[strlen(name)]))
            return at;
    return NULL;
}

/* Unlike `tl.exp(x)` or `x.to(type)`, a function of the user's own may make any access. */
static bool calls_own_function(const char *line)
{
    for (const char *open = line; (open = strchr(open, '(')); open++) {
        const char *start = open;

        while (start > line && is_of_name(start[-1]))
            start--;
        if (start < open && !memchr(start, '.', (size_t)(open - start)))
            return true;
    }
    return false;
}

/* The first operand of the line's only call of `function`, or NULL. The caller frees it. */
static char *address_in(const char *source, const char *function)
{
    char *line = strndup(source, strcspn(source, "#"));
    const char *call = strstr(line, function);
    char *address = NULL;

    if (call && !strstr(call + 1, function) && !calls_own_function(line)) {
        const char *start = call + strlen(function), *end = start;

        for (int depth = 0; *end && (depth || !strchr(",)", *end)); end++)
            depth += (strchr("([", *end) != NULL) - (strchr(")]", *end) != NULL);
        address = strndup(start, (size_t)(end - start));
    }
    free(line);
    return address;
}

static void choose_buffer(const cJSON *event, cJSON *cause, const char *address)
{
    if (!cg_json_is(cg_json_get(cause, "address"), "basis", "nearest"))
        return;
    CG_JSON_EACH (buffer, cg_json_get(cg_first_blamed(event), "buffers"))
        if (cg_json_get(buffer, "allocation") &&
            find_name(address, cg_json_words(buffer, "parameter")) == address)
            cg_address_rebase(cause, cg_json_get(event, "error"), buffer);
}

static void choose_scalar(const cJSON *call, cJSON *value, const char *address)
{
    const cJSON *chosen = NULL;
    int equals = 0, used = 0;

    CG_JSON_EACH (param, cg_json_get(cg_json_get(call, "kernel"), "params")) {
        bool is_equal = cg_param_equals_scalar(param, value);

        equals += is_equal;
        if ((is_equal || cg_json_word(param, "index") == cg_json_word(value, "argument")) &&
            find_name(address, cg_json_words(param, "name"))) {
            chosen = param;
            used++;
        }
    }
    if (!equals || used != 1)
        return;
    cg_json_set(value, "argument", cg_json_unsigned(cg_json_word(chosen, "index")));
    cg_json_flag(value, "on_line", true);
}

void cg_cause_heed_line(cJSON *event)
{
    const cJSON *place = cg_json_get(cg_json_get(cg_first_blamed(event), "kernel"), "place");
    const cJSON *access = cg_json_get(cg_json_get(event, "error"), "access");
    cJSON *cause = cg_json_get(cg_json_get(event, "culprit"), "cause");
    bool is_read = cg_json_is(access, "kind", "read");

    /* A replay's line is not used: that may be of another fault, or in another function. */
    if (!cg_json_get(place, "inferred") || cg_json_get(place, "alternatives") ||
        !(is_read || cg_json_is(access, "kind", "write")))
        return;

    /* A copy, since the trace may be meant to hold no source. */
    cJSON *frame = cg_json_copy(place);
    cg_source_attach(frame, NULL);

    char *address = address_in(cg_json_words(frame, "source"), is_read ? ".load(" : ".store(");
    if (address) {
        choose_buffer(event, cause, address);
        choose_scalar(cg_first_blamed(event), cg_json_get(cause, "value"), address);
    }
    free(address);
    cg_json_delete(frame);
}
