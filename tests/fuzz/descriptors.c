/* The rules for cuDNN and cuBLAS, and the following of descriptors. See script.h for the input. */
#include <string.h>

#include "api/function.h"
#include "fuzz/fuzz.h"
#include "fuzz/script.h"

#define MOST_WORDS 4096
#define SEPARATORS " ,\n"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    script_start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);

    script_run(text);
    free(text);
    return 0;
}

static void add_number(struct cg_text *text, unsigned *seed)
{
    static const int64_t edges[] = {0,         -1,        255,       65536,     INT32_MAX,
                                    INT32_MIN, 1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN};

    cg_text_printf(text, "%ld", rand_r(seed) % 2 ? PICK(seed, edges) : rand_r(seed) % 12);
}

static void add_value(struct cg_text *text, const struct cg_type *type, unsigned *seed)
{
    if (type->kind == CG_TYPE_ENUM && type->member_count)
        cg_text_printf(text, "%s", type->members[rand_r(seed) % type->member_count].name);
    else if (type->kind == CG_TYPE_OBJECT)
        cg_text_printf(text, "@%d", rand_r(seed) % 6);
    else if (type->kind == CG_TYPE_POINTER)
        cg_text_printf(text, "$%d", rand_r(seed) % 16 * 4096);
    else
        add_number(text, seed);
}

static void add_call(struct cg_text *text, unsigned *seed)
{
    /* Most of the functions are cuBLAS's. */
    enum cg_api api = CG_API_CUDNN + rand_r(seed) % 3;
    const struct cg_function *function;

    do
        function = cg_entry_function((unsigned)rand_r(seed) % CG_ENTRY_COUNT);
    while (function->api != api || !(function->check || function->effect));
    cg_text_printf(text, "%s", function->name);
    for (const struct cg_param *param = function->params;
         param < function->params + function->param_count; param++) {
        for (int i = 0; i < (param->capture ? 4 : 1); i++) {
            cg_text_append(text, i ? "," : " ", 1);
            add_value(text, &cg_types[param->capture ? param->element : param->type], seed);
        }
    }
    cg_text_printf(text, rand_r(seed) % 16 ? "\n" : " !\n");
}

static const struct cg_type *enum_with(const char *name, size_t length)
{
    for (const struct cg_type *type = cg_types; type < cg_types + cg_type_count; type++)
        for (int i = 0; type->kind == CG_TYPE_ENUM && i < type->member_count; i++)
            if (strncmp(type->members[i].name, name, length) == 0 && !type->members[i].name[length])
                return type;
    return NULL;
}

static void add_word_like(struct cg_text *text, const char *word, size_t length, unsigned *seed)
{
    const struct cg_type *type = *word == 'C' ? enum_with(word, length) : NULL;

    if (type && rand_r(seed) % 8) {
        add_value(text, type, seed);
    } else if (*word == '@' && rand_r(seed) % 8) {
        cg_text_printf(text, "@%d", rand_r(seed) % 12);
    } else {
        cg_text_append(text, word, *word == '$');
        add_number(text, seed);
    }
}

/* Replaces a word with another of its kind, or adds or removes a line. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static size_t starts[MOST_WORDS];
    char *old = fuzz_string(data, size);
    struct cg_text text = {0};
    size_t count = 0;

    for (size_t at = 0; count < MOST_WORDS && (!at || old[at - 1]);
         at += strcspn(old + at, SEPARATORS) + 1)
        starts[count++] = at;

    char *word = old + starts[(size_t)rand_r(&seed) % count];
    size_t length = strcspn(word, SEPARATORS);
    cg_text_append(&text, old, (size_t)(word - old));
    if (word != old && word[-1] != '\n') {
        add_word_like(&text, word, length, &seed);
    } else if (rand_r(&seed) % 4) {
        add_call(&text, &seed);
        length = 0;
    } else {
        length = strcspn(word, "\n");
        length += word[length] == '\n';
    }
    cg_text_printf(&text, "%s", word + length);
    size = fuzz_replace(data, size, room, cg_text_string(&text));
    cg_text_free(&text);
    free(old);
    return size;
}
