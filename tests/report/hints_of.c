/* Prints the culprit given as an argument, with the hints for an illegal address added. */
#include <stdio.h>

#include "api/generated/driver.h"
#include "report/hints.h"

int main(int count, char **arguments)
{
    const char *stop;

    cg_json_start();

    cJSON *culprit = count == 2 ? cg_json_parse(arguments[1], &stop) : NULL;
    if (!culprit)
        return 1;
    puts(cg_json_print(cg_hints_add(culprit, CUDA_ERROR_ILLEGAL_ADDRESS), false));
    return 0;
}
