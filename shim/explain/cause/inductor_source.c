#include "explain/cause/inductor_source.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "explain/code/authors.h"
#include "explain/describe/blamed.h"
#include "trace/stamp.h"

#define SIGNATURE "'signature': {"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define LONGEST_NAME 48
#define DEEPEST 200

struct parser {
    struct cg_inductor_source *source;
    int line; /* names mean what the lines before it say */
    int depth;
    const char *at;
};

static struct cg_term *expression(struct parser *parser, int level);

static bool take(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " ");
    if (strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

/* Steps to the next comma or closing bracket that is not nested. */
static void skip_argument(struct parser *parser)
{
    for (int depth = 0; *parser->at && (depth || !strchr(",)]", *parser->at)); parser->at++)
        depth += (strchr("([", *parser->at) != NULL) - (strchr(")]", *parser->at) != NULL);
}

static struct cg_term *close_call(struct parser *parser, struct cg_term *result)
{
    while (take(parser, ","))
        skip_argument(parser);
    return take(parser, ")") ? result : NULL;
}

static struct cg_term *make(struct parser *parser, enum cg_operation operation, struct cg_term *a,
                            struct cg_term *b)
{
    return cg_formula_add(&parser->source->formula,
                          (struct cg_term){.operation = operation, .parts = {a, b}});
}

static struct cg_term *constant(struct parser *parser, int64_t value)
{
    return cg_formula_add(&parser->source->formula, (struct cg_term){.value = value});
}

static struct cg_term *argument_named(struct parser *parser, const char *name)
{
    static const char *const pointers[] = {
        [CG_BOOL] = "*i1", [CG_UINT8] = "*u8", "*i8", "*i16", "*i32", "*i64"};
    const cJSON *param =
        cg_json_first(cg_json_get(cg_json_get(parser->source->call, "kernel"), "params"));
    char listed[LONGEST_NAME], type[LONGEST_NAME];
    int length = 0;

    for (const char *at = parser->source->signature;
         param && sscanf(at, "%*[{, ]'%47[^']': '%47[^']'%n", listed, type, &length) == 2 && length;
         at += length, length = 0) {
        if (strcmp(type, "constexpr") == 0)
            continue;
        if (strcmp(listed, name) != 0) {
            param = param->next;
            continue;
        }

        struct cg_term *term =
            strchr("*iu", type[0]) ? constant(parser, (int64_t)cg_json_word(param, "value")) : NULL;
        parser->source->reads_output |= strstr(name, "out_ptr") != NULL;
        for (enum cg_element element = CG_BOOL; term && element <= CG_INT64; element++)
            term->element = strcmp(type, pointers[element]) == 0 ? element : term->element;
        return term;
    }
    return NULL;
}

static bool ends_with(const char *name, const char *end)
{
    return strlen(name) > strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

static struct cg_term *named(struct parser *parser, const char *name);

/* As xindex runs up to xnumel. A second loop over the same index is not followed. */
static struct cg_term *axis(struct parser *parser, const char *name)
{
    struct cg_formula *formula = &parser->source->formula;
    char length_name[LONGEST_NAME];

    snprintf(length_name, sizeof length_name, "%.*snumel", (int)(strlen(name) - strlen("index")),
             name);

    struct cg_term *length = named(parser, length_name);
    struct cg_term *term = length && length->operation == CG_CONSTANT && length->value > 0 &&
                                   formula->axis_count < CG_MOST_AXES
                               ? make(parser, CG_AXIS, NULL, NULL)
                               : NULL;
    if (term)
        formula->axes[formula->axis_count++] = (struct cg_axis){term, length->value};
    return term;
}

static int indent_of(const char *line)
{
    return (int)strspn(line, " ");
}

static struct cg_term *named(struct parser *parser, const char *name)
{
    struct cg_inductor_source *source = parser->source;
    size_t length = strlen(name);

    /* Only indices within their ranges are tried. */
    if (ends_with(name, "mask") || strcmp(name, "True") == 0 || strcmp(name, "None") == 0)
        return constant(parser, 1);
    if (strcmp(name, "False") == 0)
        return constant(parser, 0);
    for (int line = parser->line - 1; line >= 0; line--) {
        const char *text = source->lines[line] + indent_of(source->lines[line]);
        struct parser inner = {source, line, parser->depth, text + length + strlen(" = ")};

        if (strncmp(text, name, length) != 0 || strncmp(text + length, " = ", 3) != 0)
            continue;
        if (source->meanings[line])
            return source->meanings[line];
        /* What an earlier loop has left behind depends on all of its turns. */
        if (indent_of(source->lines[line]) > indent_of(source->lines[parser->line]))
            return NULL;
        if (ends_with(name, "index") && inner.at[strspn(inner.at, NAME_CHARACTERS)])
            return source->meanings[line] = axis(parser, name);

        struct cg_term *term = expression(&inner, 0);
        return source->meanings[line] = *inner.at ? NULL : term;
    }
    return argument_named(parser, name);
}

/* After "tl.load(": a pointer, an offset, and perhaps a mask. Masked loads give 0. */
static struct cg_term *load(struct parser *parser)
{
    struct cg_term *pointer = expression(parser, INT8_MAX);
    struct cg_term term = {.operation = CG_LOAD, .window.process = parser->source->process};

    if (!pointer || !pointer->element || !take(parser, "+"))
        return NULL;
    term.parts[0] = expression(parser, 0);
    if (strncmp(parser->at, ", eviction", 10) == 0 || !take(parser, ","))
        term.parts[1] = constant(parser, 1);
    else
        term.parts[1] = expression(parser, 0);
    term.element = pointer->element;
    term.pointer = (uint64_t)pointer->value;
    CG_JSON_EACH (buffer, cg_json_get(parser->source->call, "buffers"))
        if (cg_json_word(buffer, "address") == term.pointer)
            term.window.end = term.pointer + cg_buffer_room(buffer);
    return close_call(parser, cg_formula_add(&parser->source->formula, term));
}

static struct cg_term *choice(struct parser *parser)
{
    struct cg_term term = {.operation = CG_CHOOSE};

    for (int i = 0; i < 3 && (!i || take(parser, ",")); i++)
        term.parts[i] = expression(parser, 0);
    return close_call(parser, cg_formula_add(&parser->source->formula, term));
}

static struct cg_term *primary(struct parser *parser)
{
    char name[LONGEST_NAME];
    char *end;

    if (take(parser, "(") || take(parser, "tl.broadcast_to("))
        return close_call(parser, expression(parser, 0));
    if (take(parser, "tl.load("))
        return load(parser);
    if (take(parser, "tl.where("))
        return choice(parser);
    if (take(parser, "tl.full(")) {
        skip_argument(parser);
        return take(parser, ",") ? close_call(parser, expression(parser, 0)) : NULL;
    }
    if (take(parser, "~"))
        return make(parser, CG_EQUAL, expression(parser, INT8_MAX), constant(parser, 0));
    if (take(parser, "-"))
        return make(parser, CG_MULTIPLY, expression(parser, INT8_MAX), constant(parser, -1));
    if (isdigit((unsigned char)*parser->at)) {
        int64_t value = strtoll(parser->at, &end, 10);

        parser->at = end;
        return *end == '.' || *end == 'e' ? NULL : constant(parser, value);
    }

    size_t length = strspn(parser->at, NAME_CHARACTERS);
    snprintf(name, sizeof name, "%.*s", (int)length, parser->at);
    parser->at += length;
    return length && length < sizeof name ? named(parser, name) : NULL;
}

/* Takes operators that bind at least as tightly as `level`, in Python's order. */
static struct cg_term *expression(struct parser *parser, int level)
{
    static const struct {
        const char *token;
        enum cg_operation operation;
        int level;
    } operators[] = {
        {"<=", CG_NOT_MORE, 1}, {">=", CG_NOT_LESS, 1}, {"==", CG_EQUAL, 1},
        {"!=", CG_UNEQUAL, 1},  {"< ", CG_LESS, 1},     {"> ", CG_MORE, 1},
        {"|", CG_OR, 2},        {"&", CG_AND, 3},       {"+", CG_ADD, 4},
        {"-", CG_SUBTRACT, 4},  {"*", CG_MULTIPLY, 5},  {"//", CG_DIVIDE, 5},
        {"%", CG_REMAINDER, 5},
    };
    struct cg_term *term = parser->depth++ < DEEPEST ? primary(parser) : NULL;

    while (term && *parser->at == '.')
        term = take(parser, ".to(tl.int64)")   ? term
               : take(parser, ".to(tl.int32)") ? make(parser, CG_NARROW, term, NULL)
               : take(parser, ".to(tl.int1)")  ? make(parser, CG_UNEQUAL, term, constant(parser, 0))
                                               : NULL;
    for (size_t i = 0; term && i < CG_COUNT(operators);) {
        if (operators[i].level >= level && take(parser, operators[i].token)) {
            term = make(parser, operators[i].operation, term,
                        expression(parser, operators[i].level + 1));
            i = 0;
        } else {
            i++;
        }
    }
    parser->depth--;
    return term;
}

struct cg_term *cg_inductor_source_parse(struct cg_inductor_source *source, int line,
                                         const char *text)
{
    return expression(&(struct parser){source, line, 0, text}, 0);
}

const cJSON *cg_inductor_frame(const cJSON *holder)
{
    CG_JSON_EACH (frame, cg_json_get(holder, "python_stack"))
        if (cg_is_inductors_file(cg_json_words(frame, "file")))
            return frame;
    return NULL;
}

static bool defines(const char *line, const char *kernel)
{
    return strncmp(line, "def ", 4) == 0 && strncmp(line + 4, kernel, strlen(kernel)) == 0 &&
           line[4 + strlen(kernel)] == '(';
}

struct cg_inductor_source *cg_inductor_source_open(const char *path, const cJSON *call,
                                                   struct cg_process *process)
{
    const char *kernel = cg_json_words(cg_json_get(call, "kernel"), "name");
    FILE *file = *kernel && cg_stamp_of(path).text[0] ? fopen(path, "re") : NULL;
    struct cg_inductor_source *source = calloc(1, sizeof *source);

    source->call = call;
    source->process = process;
    char *rest =
        file && getdelim(&source->text, &(size_t){0}, '\0', file) > 0 ? source->text : NULL;
    char *text;
    for (source->first_line = 1; (text = strsep(&rest, "\n")) && !defines(text, kernel);
         source->first_line++)
        if (strstr(text, SIGNATURE))
            source->signature = strstr(text, SIGNATURE) + strlen(SIGNATURE) - 1;
    while (text && source->line_count < CG_MOST_SOURCE_LINES &&
           (!source->line_count || !*text || *text == ' ')) {
        source->lines[source->line_count++] = text;
        text = strsep(&rest, "\n");
    }
    if (file)
        fclose(file);
    if (source->line_count && source->signature)
        return source;
    cg_inductor_source_close(source);
    return NULL;
}

void cg_inductor_source_forget(struct cg_inductor_source *source)
{
    for (int i = 0; i < source->formula.count; i++)
        free(source->formula.terms[i].window.bytes);
    source->formula.count = source->formula.axis_count = 0;
    source->reads_output = false;
    memset(source->meanings, 0, sizeof source->meanings);
}

void cg_inductor_source_close(struct cg_inductor_source *source)
{
    if (!source)
        return;
    cg_inductor_source_forget(source);
    free(source->text);
    free(source);
}
