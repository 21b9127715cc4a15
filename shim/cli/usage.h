/* What the subcommands share of the command line's conventions. */
#ifndef CG_CLI_USAGE_H
#define CG_CLI_USAGE_H

#include <getopt.h>
#include <stdbool.h>

#include "base/util.h"

/* For a wrong command line, and for input that cannot be read. */
#define CG_EXIT_USAGE 2

/* Says what is wrong and where help is; `subcommand` may be NULL. Returns CG_EXIT_USAGE. */
int cg_usage_error(const char *subcommand, const char *format, ...) CG_PRINTF(2, 3);

/* As getopt_long, with `letters` that start with a colon. Gives '?' after saying what is wrong. */
int cg_usage_option(const char *subcommand, int argc, char **argv, const char *letters,
                    const struct option *options);

bool cg_usage_asks_for_help(const char *argument);

/* Prints `text` on stdout from column `indent`, where the cursor is, in lines that fit 80. */
void cg_usage_wrap(const char *text, int indent);

#endif
