/* Finding the process's CPython without linking it. Thread-safe. */
#ifndef CG_STACK_PYTHON_RUNTIME_H
#define CG_STACK_PYTHON_RUNTIME_H

#include "preload/stack/python_layout.h"

struct cg_python {
    char version[32];
    char problem[160]; /* if it is not empty, nothing below is valid */
    struct cg_python_layout layout;
    const void *code_type;
    /* These three only read, and need no GIL. */
    const char *(*this_thread)(void);
    int (*is_initialized)(void);
    int (*is_finalizing)(void);
};

/* Both may enter the loader, and do nothing once an interpreter is found. */
void cg_python_search_globally(void);
/* Looks in the modules that native stacks have met since the last call; free if there are none. */
void cg_python_search_new_modules(void);

/* The interpreter, if there is one whose frames can be read; otherwise NULL. */
const struct cg_python *cg_python_readable(void);

#endif
