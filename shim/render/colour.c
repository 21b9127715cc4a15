#include "render/colour.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct cg_colours *cg_colours_for(FILE *stream)
{
    static const struct cg_colours plain = {"", "", "", "", "", "", ""};
    static const struct cg_colours ansi = {"\033[1m",  "\033[2m",  "\033[31m", "\033[32m",
                                           "\033[33m", "\033[36m", "\033[0m"};
    const char *refused = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    if ((refused && *refused) || (terminal && strcmp(terminal, "dumb") == 0))
        return &plain;
    return isatty(fileno(stream)) ? &ansi : &plain;
}
