#include "cli/usage.h"

#include <stdio.h>
#include <string.h>

#include "base/output.h"
#include "base/text.h"

#define WIDTH 80

int cg_usage_error(const char *subcommand, const char *format, ...)
{
    struct cg_text message = {0};
    va_list arguments;

    va_start(arguments, format);
    cg_text_vprintf(&message, format, arguments);
    va_end(arguments);
    cg_say("%s. See 'cudaguard %s%s--help'.", cg_text_string(&message),
           subcommand ? subcommand : "", subcommand ? " " : "");
    cg_text_free(&message);
    return CG_EXIT_USAGE;
}

int cg_usage_option(const char *subcommand, int argc, char **argv, const char *letters,
                    const struct option *options)
{
    int option = getopt_long(argc, argv, letters, options, NULL);

    if (option == ':')
        cg_usage_error(subcommand, "%s needs a value", argv[optind - 1]);
    else if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        cg_usage_error(subcommand, "'-%c' is not an option", optopt);
    else if (option == '?')
        cg_usage_error(subcommand, "'%s' is not an option", argv[optind - 1]);
    return option == ':' ? '?' : option;
}

bool cg_usage_asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

void cg_usage_wrap(const char *text, int indent)
{
    int column = indent;

    while (*text) {
        int length = (int)strcspn(text, " ");

        if (column > indent && column + 1 + length > WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}
