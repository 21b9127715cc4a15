/* Overriding the virtual methods of one C++ object, found by name rather than by position. */
#ifndef CG_FRAMEWORKS_VTABLE_H
#define CG_FRAMEWORKS_VTABLE_H

#include <stdbool.h>
#include <stddef.h>

struct cg_override {
    const char *name; /* part of the method's mangled name, with the parameters that matter */
    void *replacement;
    void *original; /* the address of a function pointer, which receives the method; or NULL */
    bool is_optional;
};

/* Whether the object's class has this in its mangled name. */
bool cg_vtable_is_of(const void *object, const char *name);

/* These enter the loader, and fail if a method is missing or its library has no symbol table. */

/* Only fills in the originals. */
bool cg_vtable_find(const void *object, const struct cg_override *methods, size_t count);

/* Also gives the object a table of its own. */
bool cg_vtable_override(void *object, const struct cg_override *overrides, size_t count);

#endif
