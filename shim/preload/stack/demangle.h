/* C++ names, through the C++ runtime's own demangler. */
#ifndef CG_STACK_DEMANGLE_H
#define CG_STACK_DEMANGLE_H

/*
 * The demangled name, or a copy of `name` if it is not mangled or no demangler is installed.
 * The caller frees it; NULL without memory. May enter the loader.
 */
char *cg_demangle(const char *name);

#endif
