#include "explain/describe/blamed.h"

#include <string.h>

#include "explain/code/user_line.h"
#include "explain/describe/buffer_row.h"

const cJSON *cg_library_call(const cJSON *call)
{
    const cJSON *origin = cg_capture_of(call);
    const cJSON *outermost = cg_json_first(cg_json_get(origin ? origin : call, "enclosing"));

    return cg_json_get(outermost, "buffers") ? outermost : NULL;
}

const cJSON *cg_telling_buffers(const cJSON *call)
{
    const cJSON *library = cg_library_call(call);

    return cg_json_get(library && !cg_capture_of(call) ? library : call, "buffers");
}

bool cg_buffer_is_stray(const cJSON *buffer)
{
    if (cg_json_is(buffer, "memory", "freed"))
        return true;
    /* Structs hold stale addresses in their padding, and a library's scalars live on the host. */
    if (cg_json_get(buffer, "field_offset"))
        return false;
    return cg_buffer_is_dangling(buffer) || cg_json_is(buffer, "memory", "unmapped") ||
           (cg_json_is(buffer, "memory", "host") && !cg_json_text(buffer, "argument"));
}

uint64_t cg_buffer_room(const cJSON *buffer)
{
    const cJSON *block = cg_json_get(buffer, "block");

    return cg_json_word(block ? block : buffer, "bytes_to_end");
}

enum cg_element cg_buffer_element(const cJSON *call, const cJSON *buffer)
{
    const cJSON *params = cg_json_get(cg_json_get(call, "kernel"), "params");
    const char *type =
        cg_json_text(buffer, "argument")
            ? ""
            : cg_json_words(cg_json_at(params, cg_json_word(buffer, "argument")), "type");
    const char *star = strchr(type, '*');

    return star && star == strrchr(type, '*') ? cg_element_of_type(type) : CG_NO_ELEMENT;
}

double cg_launch_volume(const cJSON *call, const char *part)
{
    const cJSON *sizes = cg_json_get(cg_json_get(call, "kernel"), part);
    double volume = sizes ? 1 : 0;

    CG_JSON_EACH (size, sizes)
        volume *= size->valuedouble;
    return volume;
}

const cJSON *cg_first_error_finding(const cJSON *trace)
{
    CG_JSON_EACH (finding, cg_json_get(trace, "findings"))
        if (cg_json_is(finding, "severity", "error"))
            return finding;
    return NULL;
}
