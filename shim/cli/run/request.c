#include "cli/run/request.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/options.h"
#include "cli/rules.h"
#include "cli/usage.h"

#define PREFIX "CUDAGUARD_"
#define DIR_VARIABLE PREFIX "DIR"
#define LONGEST_FLAG 64

/* How the help shows a value. A switch needs none. */
#define CHOICE(list) list
#define COUNT(least, most) "N"
#define SECONDS "SECONDS"
#define SWITCH NULL
#define TEXT "TEXT"

static const struct setting {
    const char *variable;
    const char *placeholder;
    const char *fallback;
    const char *help;
} settings[] = {
#define CG_OPTION(name, field, kind, fallback, help) {PREFIX #name, kind, fallback, help},
#include "base/options.def"
#undef CG_OPTION
};

/* CUDAGUARD_ON_FINDING gives --on-finding. */
static const char *flag_of(const struct setting *setting, char flag[LONGEST_FLAG])
{
    snprintf(flag, LONGEST_FLAG, "--%s", setting->variable + strlen(PREFIX));
    for (char *at = flag; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return flag;
}

static void print_option(const char *flag, const char *placeholder, const char *help)
{
    printf("  %s%s%s\n      ", flag, placeholder ? " " : "", placeholder ? placeholder : "");
    cg_usage_wrap(help, 6);
}

void cg_request_print_help(void)
{
    puts("Usage: cudaguard run [OPTION...] [--] COMMAND [ARGUMENT...]\n"
         "Runs COMMAND, and every process that it starts, under the library.\n");
    print_option("--junit", "FILE", "Write the result as JUnit XML.");
    print_option("--require-cuda", NULL, "Fail if no GPU work was seen.");
    puts("\nSettings. --name stands for the variable CUDAGUARD_NAME, and overrides it.");
    for (size_t i = 0; i < CG_COUNT(settings); i++) {
        struct cg_text help = {0};
        char flag[LONGEST_FLAG];

        flag_of(&settings[i], flag);
        cg_text_printf(&help, "%s", settings[i].help);
        if (settings[i].placeholder && settings[i].fallback[0])
            cg_text_printf(&help, " Default: %s.", settings[i].fallback);
        else if (strcmp(settings[i].fallback, "1") == 0)
            cg_text_printf(&help, " On unless %s=0 is given.", flag);
        print_option(flag, settings[i].placeholder, cg_text_string(&help));
        cg_text_free(&help);
    }
    puts("\nExit status: the command's own, except\n"
         "   86  a process met a sticky error or an error finding\n"
         "   87  the command succeeded, but --require-cuda was not met\n"
         "    2  wrong usage\n"
         "  125  cudaguard itself failed\n"
         "  126  COMMAND cannot be run\n"
         "  127  COMMAND was not found");
}

/* The library reads names in any letter case, so an override must remove them all. */
static void set_variable(const char *name, const char *value)
{
    size_t length = strlen(name);
    char **kept = environ;

    for (char **each = environ; each && *each; each++)
        if (strncasecmp(*each, name, length) != 0 || (*each)[length] != '=')
            *kept++ = *each;
    if (kept)
        *kept = NULL;
    setenv(name, value, 1);
}

/* So that all processes agree on it, wherever they go. */
static void anchor_trace_folder(void)
{
    const char *folder = getenv(DIR_VARIABLE);
    struct cg_text path = {0};

    while (folder && isspace((unsigned char)*folder))
        folder++;

    char *here = folder && *folder && *folder != '/' ? getcwd(NULL, 0) : NULL;
    if (!here)
        return;
    cg_text_printf(&path, "%s/%s", here, folder);
    set_variable(DIR_VARIABLE, cg_text_string(&path));
    cg_text_free(&path);
    free(here);
}

static bool names_only_rules(const char *list)
{
    static const char separators[] = ", \t\r\n";
    char *patterns = strdup(list);
    char *rest = NULL;
    char *pattern = patterns ? strtok_r(patterns, separators, &rest) : NULL;

    while (pattern && cg_rules_any_match(pattern))
        pattern = strtok_r(NULL, separators, &rest);

    bool all_match = !pattern;
    if (!all_match)
        cg_usage_error("run", "--suppress: '%s' matches none of 'cudaguard rules'", pattern);
    free(patterns);
    return all_match;
}

static bool apply(const struct setting *setting, const char *flag, const char *value)
{
    struct cg_text valid = {0};

    if (!cg_options_accept((size_t)(setting - settings), value, &valid)) {
        cg_usage_error("run", "%s cannot be '%s'. Valid: %s", flag, value, cg_text_string(&valid));
        cg_text_free(&valid);
        return false;
    }
    if (strcmp(setting->variable, PREFIX "SUPPRESS") == 0 && !names_only_rules(value))
        return false;
    if (strcmp(setting->variable, PREFIX "OWN_CODE") == 0) {
        static struct cg_text all;

        cg_text_printf(&all, "%s%s", all.length ? "," : "", value);
        value = cg_text_string(&all);
    }
    set_variable(setting->variable, value);
    return true;
}

/* As in "--values 0 COMMAND". A switch's other values, such as "true", may name a program. */
static bool is_stray_value(const char *word)
{
    static const char *const values[] = {"0", "1", "off", "on"};

    for (size_t i = 0; word && i < CG_COUNT(values); i++)
        if (strcmp(word, values[i]) == 0)
            return true;
    return false;
}

bool cg_request_parse(struct cg_request *request, char **argv)
{
    enum {
        SETTINGS = CG_COUNT(settings),
        JUNIT = 'j',
        REQUIRE_CUDA = 'r',
        FOR_PYTEST = 'p',
        FIRST_SETTING = 256
    };
    char flags[SETTINGS][LONGEST_FLAG];
    struct option options[SETTINGS + 5] = {
        [SETTINGS] = {"help", no_argument, NULL, 'h'},
        {"junit", required_argument, NULL, JUNIT},
        {"require-cuda", no_argument, NULL, REQUIRE_CUDA},
        {"for-pytest", no_argument, NULL, FOR_PYTEST},
    };
    int count = 0;

    for (int i = 0; i < SETTINGS; i++)
        options[i] =
            (struct option){flag_of(&settings[i], flags[i]) + 2,
                            settings[i].placeholder ? required_argument : optional_argument, NULL,
                            FIRST_SETTING + i};
    while (argv[count])
        count++;
    *request = (struct cg_request){0};
    for (int at = 1, key; (key = getopt_long(count, argv, "+:h", options, NULL)) != -1;
         at = optind) {
        /* In "--junit -- COMMAND" the value was forgotten. */
        bool lacks_value = key == ':' || (optind > at + 1 && strncmp(optarg, "--", 2) == 0);

        if (lacks_value || key == '?') {
            cg_usage_error("run", lacks_value ? "%s needs a value" : "'%s' is not an option",
                           argv[at]);
            return false;
        }
        if (key >= FIRST_SETTING && !optarg && is_stray_value(argv[optind])) {
            cg_usage_error("run", "write that as %s=%s", argv[at], argv[optind]);
            return false;
        }
        if (key == 'h')
            return request->wants_help = true;
        if (key == JUNIT)
            request->junit = optarg;
        else if (key == REQUIRE_CUDA)
            request->requires_cuda = true;
        else if (key == FOR_PYTEST)
            request->is_for_pytest = true;
        else if (!apply(&settings[key - FIRST_SETTING], flags[key - FIRST_SETTING],
                        optarg ? optarg : "1"))
            return false;
    }
    request->command = argv + optind;
    if (!*request->command) {
        cg_usage_error("run", "there is no command to run");
        return false;
    }
    anchor_trace_folder();
    return true;
}
