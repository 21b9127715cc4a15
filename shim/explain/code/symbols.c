#include "explain/code/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/loaded.h"
#include "base/text.h"
#include "explain/code/binary.h"
#include "explain/code/sources.h"
#include "reader/tidy.h"
#include "trace/stamp.h"

#define MOST_MODULES 512
#define LINES_TIME_LIMIT (4 * CG_SECOND)
/* Template-heavy names run to many kilobytes; the start tells which function it is. */
#define NAME_LIMIT 300

struct frame {
    cJSON *json;
    cJSON *stack; /* NULL if it needs no lines */
    const char *module;
    uint64_t module_id; /* 0 in a trace of 0.1.0 */
    uint64_t address;
};

struct frames {
    struct frame *items;
    size_t count;
    size_t capacity;
};

/* The frames of one module in order of address, and a site for each address. */
struct module {
    cJSON *trace;
    struct frame *frames;
    size_t frame_count;
    struct cg_code_site *sites;
    size_t site_count;
    int64_t deadline;
};

static void add_frames(struct frames *frames, cJSON *list, bool wants_lines)
{
    /* Their lines tell nobody anything. */
    static const char *const systems[] = {"/bin/python", "/libpython", "/libc.so", "/libstdc++"};

    CG_JSON_EACH (json, list) {
        const char *module = cg_json_text(json, "module");
        cJSON *stack = wants_lines && !CG_CONTAINS_ANY(module, systems) ? list : NULL;

        if (!module || cg_json_get(json, stack ? "file" : "function"))
            continue;
        frames->items = cg_array_with_room(frames->items, frames->count, &frames->capacity,
                                           sizeof *frames->items);
        /* The instruction after a call may belong to another line, or to another function. */
        frames->items[frames->count++] = (struct frame){
            json, stack, module, cg_json_word(json, "module_id"), cg_json_word(json, "offset") - 1};
    }
}

static void add_stack(cJSON *holder, void *frames)
{
    /* Of memory that Python asked for, only Python's line is ever shown. */
    add_frames(frames, cg_json_get(holder, "native_stack"),
               !cg_json_get(holder, "base") || !cg_json_get(holder, "python_stack"));
}

static int by_module(const struct frame *a, const struct frame *b)
{
    return a->module_id != b->module_id ? (a->module_id > b->module_id ? 1 : -1)
                                        : strcmp(a->module, b->module);
}

static int by_module_then_address(const void *left, const void *right)
{
    const struct frame *a = left;
    const struct frame *b = right;

    return by_module(a, b) ? by_module(a, b)
                           : (a->address > b->address) - (a->address < b->address);
}

static struct cg_code_site *site_of(const struct module *module, const struct frame *frame)
{
    return &module->sites[cg_code_site_search(module->sites, module->site_count, frame->address)];
}

static void clear_sites(const struct module *module)
{
    for (size_t i = 0; i < module->site_count; i++)
        cg_code_site_clear(&module->sites[i]);
}

/* For a file with no id to go by: the names that the trace has must agree with it. */
static bool look_up_by_names(const struct module *module, const char *path, bool is_trusted)
{
    size_t agreeing = 0;
    size_t differing = 0;

    if (!cg_binary_look_up(path, NULL, module->sites, module->site_count, module->deadline))
        return false;
    for (size_t i = 0; i < module->frame_count; i++) {
        const char *recorded = cg_json_text(module->frames[i].json, "function");
        const char *found = site_of(module, &module->frames[i])->calls->function;

        if (recorded && found && strncmp(recorded, found, NAME_LIMIT) == 0)
            agreeing++;
        else if (recorded)
            differing++;
    }
    /* Aliases and merged functions make a few differ even in the right file. */
    if (agreeing > 4 * differing || (is_trusted && !differing))
        return true;
    clear_sites(module);
    return false;
}

/* Returns whether the file is known to be the one that ran, or was named by the user. */
static bool look_up(const struct module *module, const char *folder)
{
    static const char *const suffixes[] = {".debug", ""};
    const char *own = module->frames->module;
    const cJSON *identity =
        cg_json_at(cg_json_get(module->trace, "modules"), module->frames->module_id - 1);
    const char *build_id = cg_json_text(identity, "build_id");
    bool is_found = false;

    for (size_t i = 0; folder && i < CG_COUNT(suffixes) && !is_found; i++) {
        struct cg_text path = {0};

        cg_text_printf(&path, "%s/%s%s", folder, cg_file_name(own), suffixes[i]);
        is_found = build_id ? cg_binary_look_up(path.data, build_id, module->sites,
                                                module->site_count, module->deadline)
                            : look_up_by_names(module, path.data, true);
        cg_text_free(&path);
    }
    if (!is_found && (build_id || cg_stamp_matches(own, cg_json_text(identity, "stamp"))))
        return cg_binary_look_up(own, build_id, module->sites, module->site_count,
                                 module->deadline);
    if (!is_found && !identity && own[0] == '/' && cg_trace_outlives(module->trace, own))
        look_up_by_names(module, own, cg_trace_is_from_this_host(module->trace));
    return is_found;
}

static void set_call(cJSON *json, const struct cg_code_line *call, bool has_line)
{
    struct cg_text name = {0};

    if (call->function && !cg_json_get(json, "function")) {
        cg_text_printable(&name, call->function, NAME_LIMIT);
        cg_json_set(json, "function", cg_json_string(name.data));
    }
    if (has_line && cg_json_set(json, "file", cg_json_string(call->file)))
        cg_json_set(json, "line", cg_json_signed(call->line));
    cg_text_free(&name);
}

/* Inlined calls become frames of their own. */
static void apply(const struct frame *frame, const struct cg_code_site *site)
{
    bool has_lines = frame->stack && site->calls->file;

    for (int i = site->inlined; has_lines && i > 0; i--) {
        cJSON *inlined = cg_json_object();

        cg_json_set(inlined, "module", cg_json_string(frame->module));
        cg_json_set(inlined, "offset", cg_json_hex(frame->address + 1));
        set_call(inlined, &site->calls[i], true);
        cg_json_insert(frame->stack, frame->json, inlined);
    }
    set_call(frame->json, site->calls, has_lines);
}

static void resolve(struct module *module, const char *folder)
{
    module->sites = calloc(module->frame_count, sizeof *module->sites);
    for (size_t i = 0; i < module->frame_count; i++) {
        if (!i || module->frames[i].address != module->frames[i - 1].address)
            module->sites[module->site_count++].address = module->frames[i].address;
        module->sites[module->site_count - 1].wants_lines |= module->frames[i].stack != NULL;
    }

    bool is_certain = look_up(module, folder);
    for (size_t i = 0; i < module->frame_count; i++)
        apply(&module->frames[i], site_of(module, &module->frames[i]));
    for (size_t i = 0; is_certain && i < module->site_count; i++)
        for (int j = 0; j <= module->sites[i].inlined; j++)
            cg_sources_vouch(module->trace, module->sites[i].calls[j].file);
    clear_sites(module);
    free(module->sites);
}

void cg_symbols_resolve(cJSON *trace, const char *folder)
{
    int64_t deadline = cg_now() + LINES_TIME_LIMIT;
    struct frames frames = {0};

    cg_visit_stack_holders(trace, add_stack, &frames);
    add_frames(&frames, cg_json_get(trace, "frames"), false);
    if (frames.count)
        qsort(frames.items, frames.count, sizeof *frames.items, by_module_then_address);
    for (size_t at = 0, done = 0; at < frames.count && done < MOST_MODULES; done++) {
        /* No module gets more than half of what is left, so that a huge one cannot starve the rest.
         */
        struct module module = {trace, &frames.items[at], .deadline = (cg_now() + deadline) / 2};

        while (at < frames.count && by_module(module.frames, &frames.items[at]) == 0)
            at++, module.frame_count++;
        resolve(&module, folder);
    }
    free(frames.items);
}
