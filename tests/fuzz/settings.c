/* The settings parser. An input is an environment, one variable to a line. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/options.h"
#include "fuzz/fuzz.h"

#define MOST_VARIABLES 32

static size_t count_choices(const char *choices)
{
    return choices ? 1 + count_choices(strchr(choices + 1, '|')) : 0;
}

#define CHOICE(choices) REQUIRE(value.number >= 0 && value.number < (int64_t)count_choices(choices))
#define COUNT(least, most) REQUIRE(value.number >= (least) && value.number <= (most))
/* A deadline is the sum of one and the clock. */
#define SECONDS REQUIRE(value.number >= 0 && value.number < INT64_MAX / 2)
#define SWITCH REQUIRE(value.number == 0 || value.number == 1)
#define TEXT REQUIRE(value.text)

/* Also puts the variable to the check that `cudaguard run` makes of its flags. */
static void check_each_option(const char *variable)
{
    struct cg_text valid = {0};
    size_t index = 0;
    union {
        int64_t number;
        const char *text;
    } value;

#define CG_OPTION(name, field, kind, fallback, help)                                               \
    memcpy(&value, &cg_options.field, sizeof value);                                               \
    kind;                                                                                          \
    REQUIRE(cg_options_accept(index++, variable, &valid) || valid.length);                         \
    cg_text_free(&valid);
#include "base/options.def"
#undef CG_OPTION
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    char *variables[MOST_VARIABLES + 1] = {0};
    char **own_environment = environ;
    char *rest;

    variables[0] = strtok_r(text, "\n", &rest);
    for (size_t i = 1; variables[i - 1] && i < MOST_VARIABLES; i++)
        variables[i] = strtok_r(NULL, "\n", &rest);
    fuzz_begin_listening();
    environ = variables;
    cg_options_read();
    /* Otherwise dlsym would hand out no wrappers to a shim that thinks itself on. */
    REQUIRE(cg_options_say_off() == (cg_options.mode == CG_MODE_OFF));
    environ = own_environment;

    size_t name_length = strcspn(text, "=");
    check_each_option(text + name_length + (text[name_length] == '='));
    fuzz_require_printable_output();
    free(text);
    return 0;
}
