/*
 * Gives native frames their functions and source lines. Answers are kept for good and published
 * atomically, because finding one may enter the loader or take seconds, so no lock can be held.
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "preload/stack/addr2line.h"
#include "preload/stack/demangle.h"
#include "preload/stack/module.h"
#include "preload/stack/native.h"

#define SITE_BUCKETS 1021
#define SOURCE_LINES_LIMIT (2 * CG_SECOND)

/* What is known about one return address. */
struct site {
    struct site *next;
    cg_native_frame frame;
    char *function;
    _Atomic(const struct cg_source_lines *) lines; /* NULL until addr2line has answered */
};

struct module_file {
    _Atomic(struct cg_elf_file *) elf;
    atomic_bool addr2line_failed;
};

struct named_stack {
    size_t count;
    cg_native_frame frames[CG_STACK_MAX_FRAMES];
    struct site *sites[CG_STACK_MAX_FRAMES]; /* NULL for generated code, or without memory */
};

static _Atomic(struct site *) site_buckets[SITE_BUCKETS];
static struct module_file files[CG_MAX_MODULES + 1];

/* The module's file, if it is still the one that was loaded. */
static const struct cg_elf_file *file_of(unsigned number)
{
    const struct cg_module *module = cg_module_numbered(number);
    struct cg_elf_file *known = files[number].elf;

    if (known)
        return cg_elf_is_unchanged(known) ? known : NULL;

    struct cg_elf_file *opened = cg_elf_open(module->path, &module->identity);
    if (!opened || atomic_compare_exchange_strong(&files[number].elf, &known, opened))
        return opened;
    cg_elf_close(opened);
    return known;
}

/* The instruction after a call may belong to another line, or to another function. */
static uint64_t call_address(cg_native_frame frame)
{
    return cg_native_offset(frame) - 1;
}

static struct site *site_of(cg_native_frame frame)
{
    _Atomic(struct site *) *bucket = &site_buckets[frame % SITE_BUCKETS];
    struct site *site;

    for (site = *bucket; site; site = site->next)
        if (site->frame == frame)
            return site;
    if (!cg_native_module(frame) || !(site = calloc(1, sizeof *site)))
        return NULL;

    const struct cg_elf_file *file = file_of(cg_native_module(frame));
    const char *symbol = file ? cg_elf_function_at(file, call_address(frame)) : NULL;
    site->frame = frame;
    site->function = symbol ? cg_demangle(symbol) : NULL;
    while (!atomic_compare_exchange_weak(bucket, &site->next, site))
        continue;
    return site;
}

/* Its lines tell nobody anything, and reading them would delay the trace. */
static bool is_interpreter(unsigned number)
{
    const char *path = cg_module_numbered(number)->path;

    return strstr(path, "/bin/python") || strstr(path, "/libpython");
}

/* The quickest module to ask about, so that a huge one cannot starve the rest; 0 if none is left.
 */
static unsigned next_module_to_ask(const struct named_stack *stack)
{
    uint64_t smallest = UINT64_MAX;
    unsigned chosen = 0;

    for (size_t i = 0; i < stack->count; i++) {
        unsigned number = cg_native_module(stack->frames[i]);
        const struct cg_elf_file *file = files[number].elf;

        if (!stack->sites[i] || stack->sites[i]->lines || !file || files[number].addr2line_failed)
            continue;
        uint64_t size = cg_elf_line_table_size(file);
        if (size && size < smallest && !is_interpreter(number)) {
            smallest = size;
            chosen = number;
        }
    }
    return chosen;
}

static bool ask_about_module(const struct named_stack *stack, unsigned number, int64_t deadline)
{
    struct site *asked[CG_STACK_MAX_FRAMES];
    uint64_t addresses[CG_STACK_MAX_FRAMES];
    struct cg_source_lines *answers[CG_STACK_MAX_FRAMES];
    size_t count = 0;

    for (size_t i = 0; i < stack->count; i++) {
        struct site *site = stack->sites[i];

        if (site && !site->lines && cg_native_module(site->frame) == number) {
            asked[count] = site;
            addresses[count++] = call_address(site->frame);
        }
    }
    if (!count)
        return true;
    if (!file_of(number) ||
        !cg_addr2line(cg_module_numbered(number)->path, addresses, count, deadline, answers))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct cg_source_lines *none = NULL;

        if (!atomic_compare_exchange_strong(&asked[i]->lines, &none, answers[i]))
            free(answers[i]);
    }
    return true;
}

static void find_source_lines(const struct named_stack *stack)
{
    int64_t deadline = cg_now() + SOURCE_LINES_LIMIT;
    unsigned number;

    while (cg_now() < deadline && (number = next_module_to_ask(stack)))
        if (!ask_about_module(stack, number, deadline))
            files[number].addr2line_failed = true;
}

static void visit_site(cg_native_frame native, const struct site *site, bool source_lines,
                       cg_frame_visitor visit, void *context)
{
    const struct cg_module *module = cg_module_numbered(cg_native_module(native));
    const struct cg_source_lines *lines = site && source_lines ? site->lines : NULL;
    struct cg_frame frame = {
        .module = module ? module->path : NULL,
        .offset = cg_native_offset(native),
    };

    for (size_t i = 0; lines && i < lines->count; i++) {
        frame.function = lines->calls[i].function;
        frame.file = lines->calls[i].file;
        frame.line = lines->calls[i].line;
        if (i + 1 < lines->count)
            visit(&frame, context);
    }
    /* For the function that was really called, addr2line would settle for the nearest symbol. */
    frame.function = site ? site->function : NULL;
    visit(&frame, context);
}

void cg_stack_visit_native(cg_stack_id id, bool source_lines, cg_frame_visitor visit, void *context)
{
    struct named_stack stack;

    stack.count = cg_native_copy(id, stack.frames);
    for (size_t i = 0; i < stack.count; i++)
        stack.sites[i] = site_of(stack.frames[i]);
    if (source_lines)
        find_source_lines(&stack);
    for (size_t i = 0; i < stack.count; i++)
        visit_site(stack.frames[i], stack.sites[i], source_lines, visit, context);
}
