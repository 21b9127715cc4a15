#include "explain/cause/line.h"

#include <ctype.h>
#include <string.h>

#include "explain/cause/address.h"
#include "explain/code/sources.h"
#include "explain/describe/argument.h"
#include "explain/describe/event.h"

/* NULL if the line is not known, or is one of several. */
static const cJSON *faulting_frame(const cJSON *event)
{
    const cJSON *own = cg_json_get(cg_json_get(event, "error"), "device_code");
    const cJSON *replayed = cg_json_get(cg_replay_of(event), "place");
    const cJSON *guessed = cg_json_get(cg_json_get(cg_first_blamed(event), "kernel"), "place");

    if (cg_json_get(own, "file") || cg_json_get(replayed, "file"))
        return cg_json_get(own, "file") ? own : replayed;
    return cg_json_get(guessed, "inferred") && !cg_json_get(guessed, "alternatives") ? guessed
                                                                                     : NULL;
}

static bool is_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '.';
}

/* The first use of the name in `line`, from `from` on, or NULL. */
static const char *find_name(const char *line, const char *from, const char *name)
{
    for (const char *at = from; *name && (at = strstr(at, name)); at++)
        if ((at == line ||
             !(is_of_name(at[-1]) || (at[-1] == '>' && at - 1 > line && at[-2] == '-'))) &&
            !is_of_name(at[strlen(name)]))
            return at;
    return NULL;
}

static int count_of(const char *line, const char *text)
{
    int count = 0;

    for (const char *at = line; (at = strstr(at, text)); at++)
        count++;
    return count;
}

/* A star that follows no operand reads through a pointer. */
static bool has_dereference(const char *line)
{
    char before = '=';

    for (const char *at = line; *at; before = *at == ' ' ? before : *at, at++)
        if (*at == '*' && !is_of_name(before) && before != ')' && before != ']')
            return true;
    return strstr(line, "->");
}

/* As in `tl.load(name + offsets)` or `name[i]`, with no other access of that form beside it. */
static bool is_only_access(const char *line, const char *name, bool is_read)
{
    const char *function = is_read ? ".load(" : ".store(";
    const char *call = strstr(line, function);
    const char *first = find_name(line, line, name);

    if (call)
        return count_of(line, function) == 1 &&
               find_name(line, call, name) == call + strlen(function);
    return first && first[strlen(name)] == '[' && count_of(line, "[") == 1 &&
           !has_dereference(line) && !(is_read && strstr(first, "] = "));
}

static void choose_buffer(const cJSON *event, cJSON *cause, const char *line)
{
    const cJSON *error = cg_json_get(event, "error");
    const cJSON *access = cg_json_get(error, "access");

    if (!access || !cg_json_is(cg_json_get(cause, "address"), "basis", "nearest"))
        return;
    CG_JSON_EACH (buffer, cg_json_get(cg_first_blamed(event), "buffers"))
        if (cg_json_get(buffer, "allocation") && !cg_json_get(buffer, "field_offset") &&
            is_only_access(line, cg_json_words(buffer, "parameter"),
                           cg_json_is(access, "kind", "read")))
            cg_address_rebase(cause, error, buffer);
}

static void choose_scalar(const cJSON *call, cJSON *value, const char *line)
{
    const cJSON *params = cg_json_get(cg_json_get(call, "kernel"), "params");
    const cJSON *chosen = NULL;
    int rivals = 0, used = 0;

    CG_JSON_EACH (param, params) {
        bool is_rival = cg_param_is_rival(param, value);

        rivals += is_rival;
        if ((is_rival || cg_json_word(param, "index") == cg_json_word(value, "argument")) &&
            find_name(line, line, cg_json_words(param, "name"))) {
            chosen = param;
            used++;
        }
    }
    if (!rivals || used != 1)
        return;
    cg_json_set(value, "argument", cg_json_unsigned(cg_json_word(chosen, "index")));
    cg_json_flag(value, "on_line", true);
}

void cg_cause_heed_line(cJSON *event)
{
    cJSON *cause = cg_json_get(cg_json_get(event, "culprit"), "cause");
    /* A copy, since the trace may be meant to hold no source. */
    cJSON *frame = cg_json_get(cause, "address") ? cg_json_copy(faulting_frame(event)) : NULL;

    /* In a device function the names are its own. */
    if (frame && !cg_json_get(frame, "callers")) {
        cg_source_attach(frame, NULL);
        choose_buffer(event, cause, cg_json_words(frame, "source"));
        choose_scalar(cg_first_blamed(event), cg_json_get(cause, "value"),
                      cg_json_words(frame, "source"));
    }
    cg_json_delete(frame);
}
