/* Prints the culprit given as an argument, with the hints for an illegal address added. */
#include <dlfcn.h>
#include <stdio.h>

#include "api/generated/driver.h"
#include "explain/hints.h"

int main(int count, char **arguments)
{
    const char *stop;

    cg_json_start(dlopen(CG_JSON_LIBRARY, RTLD_NOW), dlsym);

    cJSON *culprit = count == 2 ? cg_json_parse(arguments[1], &stop) : NULL;
    if (!culprit)
        return 1;
    puts(cg_json_print(cg_hints_add(culprit, CUDA_ERROR_ILLEGAL_ADDRESS), false));
    return 0;
}
