#include "preload/report/stacks_json.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "preload/report/own_code.h"
#include "preload/stack/module.h"
#include "trace/stamp.h"

struct sharing {
    struct cg_stack_table *table;
    cJSON *stack;
};

static cJSON *frame_json(const struct cg_frame *frame, bool is_native)
{
    cJSON *json = cg_json_object();

    if (cg_json_set(json, "module", cg_json_string(frame->module)))
        cg_json_set(json, "module_id", cg_json_unsigned(frame->module_id));
    if (is_native)
        cg_json_set(json, "offset", cg_json_hex(frame->offset));
    cg_json_set(json, "file", cg_json_string(frame->file));
    if (frame->line > 0)
        cg_json_set(json, "line", cg_json_signed(frame->line));
    cg_json_set(json, "function", cg_json_string(frame->function));
    cg_json_set(json, "qualified", cg_json_string(frame->qualified));
    if (frame->end_column > frame->column) {
        cg_json_set(json, "column", cg_json_signed(frame->column));
        cg_json_set(json, "end_column", cg_json_signed(frame->end_column));
    }
    cg_json_flag(json, "own", !is_native && cg_is_own_code(frame->file));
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

void cg_stacks_set(cJSON *object, struct cg_stacks stacks)
{
    cJSON *python = cg_json_array();
    cJSON *native = cg_json_array();

    cg_stack_visit_python(stacks.python, push_python, python);
    cg_stack_visit_native(stacks.native, push_native, native);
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

    key = cg_mix(key, (uint64_t)frame->column << 32 | (uint32_t)frame->end_column);
    key = hash_text(hash_text(key + frame->module_id, frame->file), frame->function);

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
            cg_stack_visit_native(id, share_native, &sharing);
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

static void stamp_files(cJSON *files, const cJSON *item)
{
    CG_JSON_EACH (frame, cg_json_get(item, "python_stack")) {
        const char *file = cg_json_words(frame, "file");

        if (!cg_json_get(files, file))
            cg_json_set(files, file, cg_json_string(cg_stamp_of(file).text));
    }
    CG_JSON_EACH (child, item)
        stamp_files(files, child);
}

void cg_stacks_identify_files(cJSON *trace)
{
    cJSON *modules = cg_json_list(trace, "modules");
    const struct cg_module *module;

    for (unsigned id = (unsigned)cg_json_length(modules) + 1; (module = cg_module_numbered(id));
         id++) {
        cJSON *json = cg_json_push(modules, cg_json_object());
        struct cg_text digits = {0};

        cg_text_hex(&digits, module->build_id, module->build_id_size);
        cg_json_set(json, "path", cg_json_string(module->path));
        cg_json_set(json, "build_id", cg_json_string(digits.data));
        cg_json_set(json, "stamp", cg_json_string(module->stamp.text));
        cg_text_free(&digits);
    }
    stamp_files(cg_json_member(trace, "files"), trace);
}
