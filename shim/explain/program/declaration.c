#include "explain/program/declaration.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "explain/code/signature.h"
#include "explain/memory/element.h"

#define SPACES " \t\r\n"
/* From `__global__` to the name, over launch bounds and attributes. */
#define LONGEST_HEAD 400

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0 && !is_in_word(at[strlen(word)]);
}

/* How many characters at `at` are a comment or a qualifier. */
static size_t noise_at(const char *at)
{
    static const char *const qualifiers[] = {"const", "volatile", "__restrict__", "__restrict",
                                             "__grid_constant__"};
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;

    for (size_t i = 0; i < CG_COUNT(qualifiers); i++)
        if (has_word(at, qualifiers[i]))
            return strlen(qualifiers[i]);
    return end ? (size_t)(end + 2 - at) : strncmp(at, "//", 2) == 0 ? strcspn(at, "\n") : 0;
}

/* Each run of spaces and noise becomes one space. */
static void tidy(struct cg_text *text, const char *at)
{
    while (*at) {
        size_t skipped = strspn(at, SPACES) ? strspn(at, SPACES) : noise_at(at);
        size_t length = 1;

        while (!skipped && is_in_word(at[length - 1]) && is_in_word(at[length]))
            length++;
        if (!skipped)
            cg_text_append(text, at, length);
        else if (text->length && text->data[text->length - 1] != ' ')
            cg_text_append(text, " ", 1);
        at += skipped ? skipped : length;
    }
}

/* Of text such as " float *out", "int n = 4" or "unsigned int". */
static cJSON *param_json(const char *start, size_t length)
{
    const char *end = start + CG_MIN(length, strcspn(start, "=["));
    const char *name;
    cJSON *json = cg_json_object();

    start += *start == ' ';
    while (end > start && end[-1] == ' ')
        end--;
    for (name = end; name > start && is_in_word(name[-1]);)
        name--;

    char *word = strndup(name, (size_t)(end - name));
    char *type = strndup(start, (size_t)(name - start - (name > start && name[-1] == ' ')));
    if (*type && *word && name[-1] != ':' && !cg_element_of_type(word)) {
        cg_json_set(json, "name", cg_json_string(word));
        if (end[strspn(end, " ")] != '[' && (cg_element_of_type(type) || strchr(type, '*')))
            cg_json_set(json, "type", cg_json_string(type));
    }
    free(type);
    free(word);
    return json;
}

/* `open` is the parenthesis after the name. NULL for a mere declaration, or if it has an #if. */
static cJSON *definition_json(const char *open)
{
    cJSON *json = cg_json_object();
    const char *at = open;

    for (const char *next; (next = cg_signature_next(at)); at = next)
        cg_json_push(cg_json_list(json, "params"), param_json(at + 1, (size_t)(next - at - 1)));
    if (*at == ')' && at[1 + (at[1] == ' ')] == '{' && !memchr(open, '#', (size_t)(at - open)))
        return json;
    cg_json_delete(json);
    return NULL;
}

void cg_declarations_add(cJSON *list, const char *source, const char *name)
{
    struct cg_text text = {0};

    tidy(&text, *name && strstr(source, name) ? source : "");
    for (const char *head = cg_text_string(&text); (head = strstr(head, "__global__")); head++) {
        for (const char *at = head + 1; at < head + LONGEST_HEAD && !strchr(";{}", *at); at++) {
            if (is_in_word(at[-1]) || !has_word(at, name))
                continue;

            const char *open = at + strlen(name) + (at[strlen(name)] == ' ');
            cg_json_push(list, *open == '(' ? definition_json(open) : NULL);
            break;
        }
    }
    cg_text_free(&text);
}
