#include "preload/report/stacks_json.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"

/* Template-heavy names run to many kilobytes; the start tells which function it is. */
#define NAME_LIMIT 300

struct sharing {
    struct cg_stack_table *table;
    cJSON *stack;
};

static cJSON *frame_json(const struct cg_frame *frame, bool is_native)
{
    cJSON *json = cg_json_object();
    struct cg_text name = {0};

    if (is_native) {
        cg_json_set(json, "module", cg_json_string(frame->module));
        cg_json_set(json, "offset", cg_json_hex(frame->offset));
    }
    cg_json_set(json, "file", cg_json_string(frame->file));
    if (frame->line > 0)
        cg_json_set(json, "line", cg_json_signed(frame->line));
    if (frame->function && is_native && strlen(frame->function) > NAME_LIMIT)
        cg_text_printable(&name, frame->function, NAME_LIMIT);
    cg_json_set(json, "function", cg_json_string(name.length ? name.data : frame->function));
    cg_text_free(&name);
    return json;
}

static void push_native(const struct cg_frame *frame, void *stack)
{
    cg_json_push(stack, frame_json(frame, true));
}

static void push_python(const struct cg_frame *frame, void *stack)
{
    cg_json_push(stack, frame_json(frame, false));
}

static void set_unless_empty(cJSON *object, const char *key, cJSON *stack)
{
    if (cg_json_first(stack))
        cg_json_set(object, key, stack);
    else
        cg_json_delete(stack);
}

void cg_stacks_set(cJSON *object, struct cg_stacks stacks, bool source_lines)
{
    cJSON *python = cg_json_array();
    cJSON *native = cg_json_array();

    cg_stack_visit_python(stacks.python, push_python, python);
    cg_stack_visit_native(stacks.native, source_lines, push_native, native);
    set_unless_empty(object, "python_stack", python);
    set_unless_empty(object, "native_stack", native);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash * CG_HASH_MULTIPLIER + 1;
}

/* Places are kept counted from 1. Returns 0 if the item could not be added. */
static size_t add_to(cJSON *list, struct cg_map *places, uint64_t key, cJSON *item)
{
    if (list && item && cg_map_put(places, key, (void *)(places->count + 1))) {
        cg_json_push(list, item);
        return places->count;
    }
    cg_json_delete(item);
    return 0;
}

static void share_frame(const struct cg_frame *frame, struct sharing *sharing, bool is_native)
{
    struct cg_stack_table *table = sharing->table;
    uint64_t key = hash_text(frame->offset ^ (uint64_t)frame->line << 40, NULL);

    key = hash_text(hash_text(hash_text(key, frame->module), frame->file),
                    is_native ? NULL : frame->function);

    size_t place = (size_t)cg_map_get(&table->frame_places, key);
    if (!place)
        place = add_to(table->frames, &table->frame_places, key, frame_json(frame, is_native));
    if (place)
        cg_json_push(sharing->stack, cg_json_unsigned(place - 1));
}

static void share_native(const struct cg_frame *frame, void *sharing)
{
    share_frame(frame, sharing, true);
}

static void share_python(const struct cg_frame *frame, void *sharing)
{
    share_frame(frame, sharing, false);
}

static cJSON *reference(struct cg_stack_table *table, cg_stack_id id, bool is_native)
{
    uint64_t key = (uint64_t)is_native << 32 | id;
    size_t place = (size_t)cg_map_get(&table->stack_places, key);

    if (id && !place) {
        struct sharing sharing = {table, cg_json_array()};

        if (is_native)
            cg_stack_visit_native(id, false, share_native, &sharing);
        else
            cg_stack_visit_python(id, share_python, &sharing);
        place = add_to(table->stacks, &table->stack_places, key, sharing.stack);
    }
    return place ? cg_json_unsigned(place - 1) : NULL;
}

void cg_stacks_set_refs(cJSON *object, struct cg_stacks stacks, struct cg_stack_table *table)
{
    if (!table->frames)
        table->frames = cg_json_array();
    if (!table->stacks)
        table->stacks = cg_json_array();
    cg_json_set(object, "python_stack_ref", reference(table, stacks.python, false));
    cg_json_set(object, "native_stack_ref", reference(table, stacks.native, true));
}

void cg_stack_table_finish(struct cg_stack_table *table, cJSON *trace)
{
    cg_json_set(trace, "stacks", table->stacks);
    cg_json_set(trace, "frames", table->frames);
    cg_map_clear(&table->frame_places, NULL);
    cg_map_clear(&table->stack_places, NULL);
}
