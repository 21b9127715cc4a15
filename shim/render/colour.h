/* Colour for the command's output: only on a terminal, and never with NO_COLOR set. */
#ifndef CG_RENDER_COLOUR_H
#define CG_RENDER_COLOUR_H

#include <stdio.h>

/* Escape sequences, or empty strings where colour is not wanted. */
struct cg_colours {
    const char *bold;
    const char *dim;
    const char *red;
    const char *green;
    const char *yellow;
    const char *cyan;
    const char *reset;
};

const struct cg_colours *cg_colours_for(FILE *stream);

#endif
