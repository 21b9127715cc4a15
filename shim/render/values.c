#include "render/values.h"

#include <stdlib.h>
#include <string.h>

#include "api/function.h"

#define MOST_MEMBERS 128
#define NAME_LIMIT 100
#define LINE_WIDTH 100
#define VALUE_LIMIT 400
#define DEEPEST_INDENT 40

struct members {
    size_t count;
    struct member {
        const cJSON *value;
        int place;
    } items[MOST_MEMBERS];
};

static const char *key_of(const cJSON *member)
{
    return member->string ? member->string : "";
}

static int by_place_then_key(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;

    return a->place != b->place ? a->place - b->place : strcmp(key_of(a->value), key_of(b->value));
}

static const struct cg_function *function_of(const cJSON *call)
{
    const char *name = cg_json_words(call, "api");
    unsigned entry = cg_entry_search(name);

    return cg_entry_is(entry, name) ? cg_entry_function(entry) : NULL;
}

/* An array's in their own order; an object's as `function` takes them, or else by name. */
static void list_members(struct members *members, const cJSON *value,
                         const struct cg_function *function)
{
    members->count = 0;
    for (const cJSON *item = cg_json_first(value); item && members->count < MOST_MEMBERS;
         item = item->next) {
        int place = !item->string ? (int)members->count
                    : function    ? cg_param_index(function, item->string)
                                  : -1;

        members->items[members->count++] = (struct member){item, place < 0 ? MOST_MEMBERS : place};
    }
    qsort(members->items, members->count, sizeof *members->items, by_place_then_key);
}

static void append_value(struct cg_text *text, const cJSON *value, size_t end);

static void append_members(struct cg_text *text, const cJSON *value,
                           const struct cg_function *function, const char *brackets, size_t end)
{
    struct members members;
    size_t shown = 0;

    list_members(&members, value, function);
    cg_text_append(text, brackets, 1);
    for (; shown < members.count && text->length < end; shown++) {
        const cJSON *member = members.items[shown].value;

        cg_text_printf(text, shown ? ", " : "");
        if (member->string) {
            cg_text_printable(text, member->string, NAME_LIMIT);
            cg_text_printf(text, "=");
        }
        append_value(text, member, end);
    }
    if (shown < (size_t)cg_json_length(value))
        cg_text_printf(text, shown ? ", ..." : "...");
    cg_text_append(text, brackets + 1, 1);
}

static void append_value(struct cg_text *text, const cJSON *value, size_t end)
{
    if (value->valuestring)
        cg_text_printable(text, value->valuestring,
                          CG_MAX(end - CG_MIN(end, text->length), NAME_LIMIT / 2));
    else if (value->type & cJSON_Number)
        cg_text_printf(text, "%.15g", value->valuedouble);
    else if (value->type & (cJSON_Array | cJSON_Object))
        append_members(text, value, NULL, value->type & cJSON_Array ? "[]" : "{}", end);
    else
        cg_text_printf(text, value->type & cJSON_True    ? "true"
                             : value->type & cJSON_False ? "false"
                                                         : "null");
}

void cg_value_inline(struct cg_text *text, const cJSON *value, size_t limit)
{
    if (value)
        append_value(text, value, text->length + limit);
}

void cg_arguments_inline(struct cg_text *text, const cJSON *call, size_t limit)
{
    append_members(text, cg_json_get(call, "args"), function_of(call), "()", text->length + limit);
}

/* Short members share a line. */
static void add_block(struct cg_page *page, const cJSON *value, const struct cg_function *function,
                      int indent)
{
    struct members members;
    size_t column = 0;

    list_members(&members, value, function);
    for (size_t i = 0; i < members.count; i++) {
        const cJSON *member = members.items[i].value;
        struct cg_text item = {0};

        if (member->string)
            cg_text_printable(&item, member->string, NAME_LIMIT);
        else
            cg_text_printf(&item, "[%zu]", i);

        int name_length = (int)item.length;
        cg_text_printf(&item, "=");
        cg_value_inline(&item, member, VALUE_LIMIT);

        bool is_spread = item.length + (size_t)indent > LINE_WIDTH && indent < DEEPEST_INDENT &&
                         member->child && (member->child->string || member->child->child);
        if (is_spread || !column || column + 2 + item.length > LINE_WIDTH)
            cg_page_line(page, indent);
        else
            cg_text_printf(page->text, "  ");
        if (is_spread) {
            cg_text_printf(page->text, "%.*s:", name_length, cg_text_string(&item));
            add_block(page, member, NULL, indent + 2);
        } else {
            cg_text_printf(page->text, "%s", cg_text_string(&item));
        }
        column = is_spread ? 0 : page->text->length;
        cg_text_free(&item);
    }
}

void cg_arguments_block(struct cg_page *page, const cJSON *call, int indent)
{
    add_block(page, cg_json_get(call, "args"), function_of(call), indent);
}
