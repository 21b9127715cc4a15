#include "explain/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/loaded.h"
#include "base/text.h"
#include "preload/stack/addr2line.h"
#include "preload/stack/elf_file.h"
#include "reader/tidy.h"

#define MOST_MODULES 64
#define MOST_ADDRESSES 512
#define TIME_LIMIT (20 * CG_SECOND)

struct module {
    char *path;
    size_t count;
    uint64_t addresses[MOST_ADDRESSES];
    const char *names[MOST_ADDRESSES]; /* the trace's, valid until frames are replaced */
    struct cg_source_lines *answers[MOST_ADDRESSES];
    bool is_resolved;
};

struct modules {
    size_t count;
    struct module items[MOST_MODULES];
};

/* The instruction after a call may belong to another line. */
static uint64_t call_address(const cJSON *frame)
{
    return strtoull(cg_json_text(frame, "offset"), NULL, 16) - 1;
}

/* NULL for a frame that needs no line or can get none. */
static struct module *module_of(struct modules *modules, const cJSON *frame)
{
    const char *path = cg_json_text(frame, "module");

    if (!path || !cg_json_text(frame, "offset") || cg_json_get(frame, "file") ||
        strstr(path, "/bin/python") || strstr(path, "/libpython") || strstr(path, "/libc.so"))
        return NULL;
    for (size_t i = 0; i < modules->count; i++)
        if (strcmp(modules->items[i].path, path) == 0)
            return &modules->items[i];
    if (modules->count == MOST_MODULES || !(modules->items[modules->count].path = strdup(path)))
        return NULL;
    return &modules->items[modules->count++];
}

static size_t place_of(const struct module *module, uint64_t address)
{
    size_t place = 0;

    while (place < module->count && module->addresses[place] != address)
        place++;
    return place;
}

static void collect(cJSON *holder, void *modules)
{
    CG_JSON_EACH (frame, cg_json_get(holder, "native_stack")) {
        struct module *module = module_of(modules, frame);

        if (module && module->count < MOST_ADDRESSES &&
            place_of(module, call_address(frame)) == module->count) {
            module->addresses[module->count] = call_address(frame);
            module->names[module->count++] = cg_json_text(frame, "function");
        }
    }
}

static bool has_lines(const char *path)
{
    struct cg_elf_identity identity = {0};
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    cg_elf_stamp(path, &identity);

    struct cg_elf_file *file = cg_elf_open(path, &identity);
    bool has_table = file && cg_elf_line_table_size(file);
    if (file)
        cg_elf_close(file);
    return has_table;
}

/* Symbols and debug information spell names differently, so only the bare name is compared. */
static bool is_same_function(const char *recorded, const char *found)
{
    char *bare = strndup(found, strcspn(found, "(<.["));
    bool is_same = bare && strstr(recorded, bare);

    free(bare);
    return is_same;
}

/* A trace has no build ids. Names that it does have must agree; `is_trusted` if it has none. */
static void resolve_from(struct module *module, const char *path, bool is_trusted, int64_t deadline)
{
    struct cg_source_lines *answers[MOST_ADDRESSES];
    size_t agreeing = 0;
    size_t differing = 0;

    if (!has_lines(path) ||
        !cg_addr2line(path, module->addresses, module->count, deadline, answers))
        return;
    for (size_t i = 0; i < module->count; i++) {
        const struct cg_source_lines *answer = answers[i];
        const char *found = answer->count ? answer->calls[answer->count - 1].function : NULL;

        if (module->names[i] && found && is_same_function(module->names[i], found))
            agreeing++;
        else if (module->names[i])
            differing++;
    }
    /* Aliases and merged functions make a few differ even in the right file. */
    module->is_resolved = agreeing > 4 * differing || (is_trusted && !differing);
    for (size_t i = 0; i < module->count; i++) {
        if (module->is_resolved)
            module->answers[i] = answers[i];
        else
            free(answers[i]);
    }
}

static void resolve(struct module *module, const cJSON *trace, const char *folder, int64_t deadline)
{
    static const char *const suffixes[] = {".debug", ""};
    struct cg_text path = {0};

    for (size_t i = 0; i < CG_COUNT(suffixes) && !module->is_resolved; i++) {
        if (folder) {
            cg_text_printf(&path, "%s/%s%s", folder, cg_file_name(module->path), suffixes[i]);
            resolve_from(module, cg_text_string(&path), true, deadline);
            cg_text_free(&path);
        }
        cg_text_printf(&path, "%s%s", module->path, suffixes[i]);
        if (!module->is_resolved && module->path[0] == '/' &&
            cg_trace_outlives(trace, cg_text_string(&path)))
            resolve_from(module, path.data, cg_trace_is_from_this_host(trace), deadline);
        cg_text_free(&path);
    }
}

static void set_line(cJSON *frame, const struct cg_source_line *line)
{
    if (!cg_json_get(frame, "function"))
        cg_json_set(frame, "function", cg_json_string(line->function));
    if (cg_json_set(frame, "file", cg_json_string(line->file)))
        cg_json_set(frame, "line", cg_json_signed(line->line));
}

/* Inlined calls become frames of their own, as in a trace that had them from the start. */
static void apply(cJSON *holder, void *modules)
{
    cJSON *stack = cg_json_get(holder, "native_stack");

    CG_JSON_EACH (frame, stack) {
        const struct module *module = module_of(modules, frame);
        size_t place = module && module->is_resolved ? place_of(module, call_address(frame)) : 0;

        if (!module || !module->is_resolved || place == module->count)
            continue;

        const struct cg_source_lines *answer = module->answers[place];
        for (size_t i = 0; i + 1 < answer->count; i++) {
            cJSON *inlined = cg_json_object();

            cg_json_set(inlined, "module", cg_json_string(module->path));
            cg_json_set(inlined, "offset", cg_json_string(cg_json_text(frame, "offset")));
            set_line(inlined, &answer->calls[i]);
            cg_json_insert(stack, frame, inlined);
        }
        if (answer->count)
            set_line(frame, &answer->calls[answer->count - 1]);
    }
}

void cg_symbols_resolve(cJSON *trace, const char *folder)
{
    struct modules *modules = calloc(1, sizeof *modules);
    int64_t deadline = cg_now() + TIME_LIMIT;

    if (!modules)
        return;
    cg_visit_stack_holders(trace, collect, modules);
    for (size_t i = 0; i < modules->count; i++)
        resolve(&modules->items[i], trace, folder, deadline);
    cg_visit_stack_holders(trace, apply, modules);
    for (size_t i = 0; i < modules->count; i++) {
        struct module *module = &modules->items[i];

        for (size_t j = 0; j < module->count; j++)
            free(module->answers[j]);
        free(module->path);
    }
    free(modules);
}
