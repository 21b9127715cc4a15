/* `cudaguard rules`: the catalogue in preload/rules/rules.def. */
#ifndef CG_CLI_RULES_H
#define CG_CLI_RULES_H

#include <stdbool.h>

int cg_rules_main(int argc, char **argv);

/* Whether an id or a glob names any rule, as CUDAGUARD_SUPPRESS reads it. */
bool cg_rules_any_match(const char *pattern);

#endif
