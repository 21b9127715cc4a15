#include "cli/rules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/output.h"
#include "cli/usage.h"
#include "preload/rules/findings.h"
#include "render/colour.h"

static const struct rule {
    const char *id;
    const char *family;
    enum cg_severity severity;
    const char *text;
} rules[] = {
#define CG_RULE(name, id, family, severity, text) {id, family, severity, text},
#include "preload/rules/rules.def"
#undef CG_RULE
};

static const char help[] =
    "Usage: cudaguard rules [ID...]\n"
    "Lists the rules, or explains those named. An ID may be a glob, such as 'mem-*'.\n\n"
    "An error is a proven violation: it writes a trace and fails 'cudaguard run'.\n"
    "A warning is inferred, and does neither. 'cudaguard run --suppress ID' mutes both.\n";

static bool matches(const struct rule *rule, const char *pattern)
{
    return fnmatch(pattern, rule->id, FNM_CASEFOLD) == 0;
}

bool cg_rules_any_match(const char *pattern)
{
    for (size_t i = 0; i < CG_COUNT(rules); i++)
        if (matches(&rules[i], pattern))
            return true;
    return false;
}

static void print_heading(const struct rule *rule, int id_width)
{
    const struct cg_colours *colours = cg_colours_for(stdout);
    bool is_error = rule->severity == CG_ERROR;

    printf("%s%-*s%s  %s%-7s%s  %s\n", colours->bold, id_width, rule->id, colours->reset,
           is_error ? colours->red : colours->yellow, is_error ? "error" : "warning",
           colours->reset, rule->family);
}

static void list(void)
{
    size_t width = 0;

    for (size_t i = 0; i < CG_COUNT(rules); i++)
        width = CG_MAX(width, strlen(rules[i].id));
    for (size_t i = 0; i < CG_COUNT(rules); i++)
        print_heading(&rules[i], (int)width);
}

static void explain(const char *pattern)
{
    for (size_t i = 0; i < CG_COUNT(rules); i++) {
        if (matches(&rules[i], pattern)) {
            print_heading(&rules[i], 0);
            fputs("    ", stdout);
            cg_usage_wrap(rules[i].text, 4);
        }
    }
}

int cg_rules_main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (cg_usage_asks_for_help(argv[i])) {
            fputs(help, stdout);
            return 0;
        }
        if (argv[i][0] == '-')
            return cg_usage_error("rules", "'%s' is not an option", argv[i]);
        if (!cg_rules_any_match(argv[i])) {
            cg_say("'%s' matches no rule. 'cudaguard rules' lists them.", argv[i]);
            return CG_EXIT_USAGE;
        }
    }
    if (argc == 1)
        list();
    for (int i = 1; i < argc; i++)
        explain(argv[i]);
    return 0;
}
