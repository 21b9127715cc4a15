/*
 * A thread's frames cannot change while it is in here, and they keep their code objects alive,
 * whose names and line tables are immutable. That is why no GIL is needed.
 *
 * A frame is stored as an instruction's offset and the id of a copy of those names and that table.
 * A code object's address only says which copy to compare it with, since addresses are reused.
 */
#include "preload/stack/python.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/stack/python_frees.h"
#include "preload/stack/python_lines.h"
#include "preload/stack/python_runtime.h"
#include "preload/stack/python_text.h"
#include "preload/stack/store.h"

#define MAX_NAME_LENGTH 4096
#define MAX_LINE_TABLE_SIZE (512 << 10)
#define CODE_UNIT_BYTES 2
#define FIRST_MINOR_WITH_POINTERS 11 /* to a frame's instruction */
#define FIRST_MINOR_WITH_SERIALS 12
#define PLACE_BITS 12
#define RECENT_STACK_BITS 12
#define REFERENCE_TAG_BITS ((uintptr_t)3)

/* Reads a field of one of Python's structures. Needs `layout` in scope. */
#define FIELD(type, object, field) (*(type const *)((object) + layout->fields[field]))

/* Followed by the characters of the file and of the two names, and by the line table. */
struct code_copy {
    int32_t first_line;
    uint32_t line_table_size;
    uint16_t file_size;
    uint16_t name_size;
    uint16_t qualified_size;
    uint8_t file_width;
    uint8_t name_width;
    uint8_t qualified_width;
    uint8_t has_lines;
    uint16_t unused; /* in place of padding, since copies are compared as bytes */
};

struct characters {
    const char *data;
    uint16_t size;
    uint8_t width;
};

/* A frame on its way to a visitor. */
struct named_frame {
    struct cg_python_position position;
    char *function;
    char *qualified;
    char file[];
};

/* An instruction that a frame was once at, and how that frame is stored. */
struct place {
    uintptr_t instruction;
    const char *code;
    uint64_t stamp;
    uint64_t stored;
};

struct recent_stack {
    uint64_t hash;
    cg_stack_id id;
};

/* The lock guards the rest, and the four below. */
static CG_PROCESS_STATE struct {
    struct cg_lock_PYTHON_STACKS lock;
    uint64_t places_generation; /* of the codes that `places` refers to; 0 at first */
    struct cg_store_memory stack_memory;
    struct cg_store_memory code_memory;
} kept;
static _Alignas(CG_CACHE_LINE) struct place places[1 << PLACE_BITS];
static struct recent_stack recent_stacks[1 << RECENT_STACK_BITS];
static struct cg_store stacks = {.generation_bytes = 3 << 19, .memory = &kept.stack_memory};
static struct cg_store codes = {.generation_bytes = 2 << 20, .memory = &kept.code_memory};

static inline struct characters characters_of(const struct cg_python_layout *layout,
                                              const char *string)
{
    uint32_t state = FIELD(uint32_t, string, CG_PY_STRING_STATE);
    size_t length = FIELD(size_t, string, CG_PY_STRING_LENGTH);
    uint8_t width = state >> layout->fields[CG_PY_STATE_KIND_SHIFT] & 7;
    const char *data = string + layout->fields[CG_PY_STRING_ASCII_DATA];
    const char *other_data = data + layout->fields[CG_PY_STRING_OTHER_DATA];

    /* Instances of str's subclasses point to their characters. */
    if (!(state & layout->fields[CG_PY_STATE_COMPACT]))
        data = width ? *(const char *const *)other_data : "";
    else if (!(state & layout->fields[CG_PY_STATE_ASCII]))
        data = other_data;
    return (struct characters){data, (uint16_t)(CG_MIN(length, MAX_NAME_LENGTH) * width), width};
}

static uint32_t intern_code(const struct cg_python_layout *layout, const char *code)
{
    struct characters file = characters_of(layout, FIELD(char *, code, CG_PY_CODE_FILE));
    struct characters name = characters_of(layout, FIELD(char *, code, CG_PY_CODE_NAME));
    struct characters qualified =
        layout->fields[CG_PY_CODE_QUALIFIED_NAME]
            ? characters_of(layout, FIELD(char *, code, CG_PY_CODE_QUALIFIED_NAME))
            : (struct characters){"", 0, 1};
    const char *table = FIELD(char *, code, CG_PY_CODE_LINE_TABLE);
    size_t table_size = FIELD(size_t, table, CG_PY_BYTES_SIZE);
    struct code_copy head = {
        .first_line = FIELD(int, code, CG_PY_CODE_FIRST_LINE),
        .line_table_size = table_size <= MAX_LINE_TABLE_SIZE ? (uint32_t)table_size : 0,
        .has_lines = table_size <= MAX_LINE_TABLE_SIZE,
        .file_size = file.size,
        .name_size = name.size,
        .qualified_size = qualified.size,
        .file_width = file.width,
        .name_width = name.width,
        .qualified_width = qualified.width,
    };
    struct cg_store_part parts[] = {
        {&head, sizeof head},
        {file.data, file.size},
        {name.data, name.size},
        {qualified.data, qualified.size},
        {table + layout->fields[CG_PY_BYTES_DATA], head.line_table_size},
    };

    return cg_store_intern(&codes, (uintptr_t)code, parts, CG_COUNT(parts));
}

CG_INLINE const char *code_of(const struct cg_python_layout *layout, const char *frame)
{
    return (const char *)(FIELD(uintptr_t, frame, CG_PY_FRAME_CODE) & ~REFERENCE_TAG_BITS);
}

static const char *bytecode_of(const struct cg_python_layout *layout, const char *frame,
                               const char *code)
{
    int32_t copy = layout->fields[CG_PY_FRAME_BYTECODE_COPY]
                       ? FIELD(int32_t, frame, CG_PY_FRAME_BYTECODE_COPY)
                       : 0;

    if (!copy)
        return code + layout->fields[CG_PY_CODE_BYTECODE];

    /* Another thread may replace the array of copies, and free it, while we read it. */
    const char *const *current = &FIELD(const char *, code, CG_PY_CODE_BYTECODE_COPIES);
    const char *copies, *bytecode;
    do {
        copies = __atomic_load_n(current, __ATOMIC_ACQUIRE);
        bytecode = __atomic_load_n(&FIELD(const char *, copies, CG_PY_COPIES_ENTRIES) + copy,
                                   __ATOMIC_ACQUIRE);
    } while (copies != __atomic_load_n(current, __ATOMIC_ACQUIRE));
    return bytecode;
}

/* The frame's code and the instruction's offset in it; NULL for frames that tracebacks omit. */
static const char *locate(const struct cg_python *python, const char *frame, int32_t *instruction)
{
    const struct cg_python_layout *layout = &python->layout;
    const char *code = code_of(layout, frame);

    if (layout->minor < FIRST_MINOR_WITH_POINTERS) {
        *instruction =
            FIELD(int, frame, CG_PY_FRAME_INSTRUCTION) * (layout->minor == 9 ? 1 : CODE_UNIT_BYTES);
        return code;
    }

    uint8_t owner = FIELD(uint8_t, frame, CG_PY_FRAME_OWNER);
    if (owner >= layout->fields[CG_PY_OWNER_FIRST_HIDDEN] || !code ||
        FIELD(void *, code, CG_PY_OBJECT_TYPE) != python->code_type)
        return NULL;
    *instruction = (int32_t)(FIELD(uintptr_t, frame, CG_PY_FRAME_INSTRUCTION) -
                             (uintptr_t)bytecode_of(layout, frame, code));

    /* Frames still in their prologue, and the trampoline under a specialised __init__ call. */
    int first_traceable = *(const int *)(code + layout->fields[CG_PY_CODE_BYTECODE] -
                                         layout->fields[CG_PY_CODE_FIRST_TRACEABLE]);
    bool started = *instruction >= first_traceable * CODE_UNIT_BYTES;
    return started || owner == layout->fields[CG_PY_OWNER_GENERATOR] ? code : NULL;
}

static const char *innermost_frame(const struct cg_python_layout *layout, const char *thread)
{
    const char *holder =
        layout->fields[CG_PY_THREAD_CFRAME] ? FIELD(char *, thread, CG_PY_THREAD_CFRAME) : thread;

    return holder ? FIELD(char *, holder, CG_PY_CURRENT_FRAME) : NULL;
}

/* 0 for a frame that is left out. */
static __attribute__((noinline)) uint64_t store_frame(const struct cg_python *python,
                                                      const char *frame)
{
    int32_t instruction;
    const char *code = locate(python, frame, &instruction);

    return code ? (uint64_t)intern_code(&python->layout, code) << 32 | (uint32_t)instruction : 0;
}

/*
 * Tells a code object from an earlier one at its address, which spares comparing it with its copy.
 * Importing may rename its file, and each interpreter gives serial numbers for itself.
 */
CG_INLINE uint64_t stamp_of(const struct cg_python_layout *layout, int minor, const char *code)
{
    uint32_t number = minor >= FIRST_MINOR_WITH_SERIALS ? FIELD(uint32_t, code, CG_PY_CODE_VERSION)
                                                        : *cg_python_frees_at(code);

    return FIELD(uintptr_t, code, CG_PY_CODE_FILE) + number * CG_HASH_MULTIPLIER;
}

/* Its address, or what serves as one. */
CG_INLINE uintptr_t instruction_of(const struct cg_python_layout *layout, int minor,
                                   const char *frame)
{
    return minor >= FIRST_MINOR_WITH_POINTERS
               ? FIELD(uintptr_t, frame, CG_PY_FRAME_INSTRUCTION)
               : (uintptr_t)code_of(layout, frame) + FIELD(int, frame, CG_PY_FRAME_INSTRUCTION);
}

CG_INLINE struct place *place_for(uintptr_t instruction)
{
    return &places[instruction * CG_HASH_MULTIPLIER >> (64 - PLACE_BITS)];
}

static void learn_place(const struct cg_python *python, const char *frame, uint64_t stored)
{
    const struct cg_python_layout *layout = &python->layout;
    uintptr_t instruction = instruction_of(layout, layout->minor, frame);
    const char *code = code_of(layout, frame);

    if (layout->minor < FIRST_MINOR_WITH_SERIALS)
        cg_python_frees_start(python);
    else if (!FIELD(uint32_t, code, CG_PY_CODE_VERSION))
        return;
    *place_for(instruction) =
        (struct place){instruction, code, stamp_of(layout, layout->minor, code), stored};
}

struct walk {
    size_t count;
    uint64_t hash;
    uint64_t *frames;
};

CG_INLINE void add_frame(struct walk *walk, uint64_t stored)
{
    walk->frames[walk->count++] = stored;
    walk->hash = cg_mix(walk->hash, stored);
}

/*
 * Adds frames for as long as their places are known, and returns the first that is not. A step of a
 * large model comes here for tens of thousands of frames.
 */
CG_INLINE const char *add_known_as_of(int minor, const struct cg_python_layout *given,
                                      const char *frame, struct walk *result)
{
    /* Copies, which the compiler can keep in registers. */
    const struct cg_python_layout copy = *given, *layout = &copy;
    struct walk walk = *result;

    for (; frame; frame = FIELD(char *, frame, CG_PY_FRAME_PREVIOUS)) {
        if (minor >= FIRST_MINOR_WITH_POINTERS &&
            FIELD(uint8_t, frame, CG_PY_FRAME_OWNER) >= layout->fields[CG_PY_OWNER_FIRST_HIDDEN])
            continue;

        uintptr_t instruction = instruction_of(layout, minor, frame);
        const struct place *place = place_for(instruction);
        const char *code = code_of(layout, frame);
        if (CG_UNLIKELY(place->instruction != instruction || place->code != code || !code ||
                        place->stamp != stamp_of(layout, minor, code) ||
                        walk.count == CG_STACK_MAX_FRAMES))
            break;
        add_frame(&walk, place->stored);
    }
    *result = walk;
    return frame;
}

/* One loop is compiled for each kind of frame. */
static const char *add_known(const struct cg_python_layout *layout, const char *frame,
                             struct walk *walk)
{
    if (layout->minor >= FIRST_MINOR_WITH_SERIALS)
        return add_known_as_of(FIRST_MINOR_WITH_SERIALS, layout, frame, walk);
    if (layout->minor >= FIRST_MINOR_WITH_POINTERS)
        return add_known_as_of(FIRST_MINOR_WITH_POINTERS, layout, frame, walk);
    return add_known_as_of(0, layout, frame, walk);
}

/* Its copy has usually left the caches, so a stack is known again by its hash of 64 bits. */
static cg_stack_id stack_id(const struct walk *walk)
{
    struct recent_stack *recent = &recent_stacks[walk->hash >> (64 - RECENT_STACK_BITS)];

    if (CG_UNLIKELY(recent->hash != walk->hash || !cg_store_is_fresh(&stacks, recent->id)))
        *recent = (struct recent_stack){walk->hash,
                                        cg_store_intern_words(&stacks, walk->frames, walk->count)};
    return recent->id;
}

static void forget_stale_places(void)
{
    uint64_t generation = (uint64_t)kept.code_memory.current.first_id + 1;

    if (CG_UNLIKELY(kept.places_generation != generation)) {
        memset(places, 0, sizeof places);
        kept.places_generation = generation;
    }
}

cg_stack_id cg_python_capture(void)
{
    const struct cg_python *python = cg_python_readable();
    const char *thread = python && python->is_initialized() ? python->this_thread() : NULL;

    if (!thread || python->is_finalizing())
        return 0;

    const struct cg_python_layout *layout = &python->layout;
    const char *frame = innermost_frame(layout, thread);
    if (!frame)
        return 0;

    uint64_t frames[CG_STACK_MAX_FRAMES];
    struct walk walk = {.frames = frames};
    CG_HOLD(&kept.lock);
    forget_stale_places();
    /* Finalisation frees the frames of daemon threads, and may begin during anything slow. */
    while (!python->is_finalizing()) {
        frame = add_known(layout, frame, &walk);
        if (!frame || walk.count == CG_STACK_MAX_FRAMES)
            return walk.count && !python->is_finalizing() ? stack_id(&walk) : 0;

        uint64_t stored = store_frame(python, frame);
        if (python->is_finalizing())
            break;
        if (stored)
            add_frame(&walk, stored);
        if (stored >> 32)
            learn_place(python, frame, stored);
        frame = FIELD(char *, frame, CG_PY_FRAME_PREVIOUS);
    }
    return 0;
}

unsigned cg_python_age(void)
{
    return kept.stack_memory.age + kept.code_memory.age;
}

void cg_python_keep(cg_stack_id id)
{
    size_t size = 0, code_size;

    cg_lock(&kept.lock);
    const uint64_t *frames = cg_store_keep(&stacks, id, &size);
    for (size_t i = 0; i < size / sizeof *frames; i++)
        cg_store_keep(&codes, (uint32_t)(frames[i] >> 32), &code_size);
    cg_unlock(&kept.lock);
}

void cg_python_end_round(void)
{
    cg_lock(&kept.lock);
    cg_store_end_round(&stacks);
    cg_store_end_round(&codes);
    cg_unlock(&kept.lock);
}

static struct cg_python_position position_in(const struct code_copy *code, uint64_t stored)
{
    struct cg_python_line_table table = {
        .minor = cg_python_readable()->layout.minor,
        .first_line = code->first_line,
        .bytes =
            (const uint8_t *)(code + 1) + code->file_size + code->name_size + code->qualified_size,
        .size = code->line_table_size,
    };

    return code->has_lines ? cg_python_position_at(&table, (int32_t)stored)
                           : (struct cg_python_position){0};
}

/* A specialised instruction that calls Python code is at its last inline cache, not at its start.
 */
static bool is_same_place(uint64_t one, uint64_t other)
{
    size_t size;
    const struct code_copy *code =
        one >> 32 == other >> 32 ? cg_store_find(&codes, (uint32_t)(one >> 32), &size) : NULL;

    if (!code)
        return false;

    struct cg_python_position a = position_in(code, one), b = position_in(code, other);
    return a.line && a.line == b.line && a.column == b.column && a.end_column == b.end_column;
}

bool cg_stack_same_python(cg_stack_id one, cg_stack_id other)
{
    size_t size = 0, other_size = 0;

    if (one == other || !one || !other)
        return one == other;
    CG_HOLD(&kept.lock);
    const uint64_t *a = cg_store_find(&stacks, one, &size);
    const uint64_t *b = cg_store_find(&stacks, other, &other_size);
    bool is_same = a && b && size == other_size &&
                   cg_python_readable()->layout.minor >= FIRST_MINOR_WITH_POINTERS;
    for (size_t i = 0; is_same && i < size / sizeof *a; i++)
        is_same = a[i] == b[i] || is_same_place(a[i], b[i]);
    return is_same;
}

/* NULL if the copy of its code has expired, or without memory. */
static struct named_frame *name_frame(uint64_t stored)
{
    size_t size;
    const struct code_copy *code = cg_store_find(&codes, (uint32_t)(stored >> 32), &size);

    if (!code)
        return NULL;

    const char *file = (const char *)(code + 1);
    const char *name = file + code->file_size;
    const char *qualified = name + code->name_size;
    struct named_frame *frame =
        malloc(sizeof *frame + CG_PYTHON_UTF8_SIZE(code->file_size) +
               CG_PYTHON_UTF8_SIZE(code->name_size) + CG_PYTHON_UTF8_SIZE(code->qualified_size));
    if (!frame)
        return NULL;
    frame->position = position_in(code, stored);
    frame->function = frame->file + CG_PYTHON_UTF8_SIZE(code->file_size);
    frame->qualified = frame->function + CG_PYTHON_UTF8_SIZE(code->name_size);
    cg_python_to_utf8(file, code->file_size, code->file_width, frame->file);
    cg_python_to_utf8(name, code->name_size, code->name_width, frame->function);
    cg_python_to_utf8(qualified, code->qualified_size, code->qualified_width, frame->qualified);
    return frame;
}

void cg_stack_visit_python(cg_stack_id id, cg_frame_visitor visit, void *context)
{
    struct named_frame *named[CG_STACK_MAX_FRAMES];
    size_t size = 0, count = 0;

    cg_lock(&kept.lock);
    const uint64_t *stored = cg_store_find(&stacks, id, &size);
    size_t depth = size / sizeof *stored;
    while (count < depth && (named[count] = name_frame(stored[count])))
        count++;
    cg_unlock(&kept.lock);

    for (size_t i = 0; i < count; i++) {
        const char *qualified = named[i]->qualified;
        struct cg_frame frame = {
            .function = named[i]->function,
            .file = named[i]->file,
            .line = named[i]->position.line,
            .column = named[i]->position.column,
            .end_column = named[i]->position.end_column,
            .qualified =
                *qualified && strcmp(qualified, named[i]->function) != 0 ? qualified : NULL,
        };

        /* Part of a stack would pass for a different stack. Our scripts are no part of it. */
        if (count == depth && strcmp(frame.file, CG_SCRIPT_FILE) != 0)
            visit(&frame, context);
        free(named[i]);
    }
}
