/* The command line of `cudaguard run`. */
#ifndef CG_CLI_RUN_REQUEST_H
#define CG_CLI_RUN_REQUEST_H

#include <stdbool.h>

struct cg_request {
    char **command;
    const char *junit; /* NULL if not asked for */
    bool requires_cuda;
    bool is_for_pytest;
    bool wants_help;
};

/* Puts the settings among the flags into the environment. False after a usage error. */
bool cg_request_parse(struct cg_request *request, char **argv);

void cg_request_print_help(void);

#endif
