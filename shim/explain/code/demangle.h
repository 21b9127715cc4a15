/* C++ names. */
#ifndef CG_EXPLAIN_CODE_DEMANGLE_H
#define CG_EXPLAIN_CODE_DEMANGLE_H

/* The readable name, or a copy of one that is not mangled. The caller frees it. */
char *cg_demangle(const char *name);

#endif
