#include "preload/frameworks/vtable.h"

#include <stdlib.h>
#include <string.h>

#include "preload/frameworks/symbol_table.h"
#include "preload/host/peek.h"

#define MOST_METHODS 128

/* As the Itanium C++ ABI lays it out. An object points to `methods`. */
struct vtable {
    ptrdiff_t offset_to_top;
    const struct {
        const void *own_table;
        const char *name;
    } * type;
    void *methods[MOST_METHODS];
};

static uintptr_t table_of(const void *object)
{
    return *(const uintptr_t *)object - offsetof(struct vtable, methods);
}

bool cg_vtable_is_of(const void *object, const char *name)
{
    const struct vtable *table = (const struct vtable *)table_of(object);

    return table->type && strstr(table->type->name, name);
}

/* Nothing says how long a table is. What follows it is copied too, and never used. */
static size_t copy_table(struct vtable *copy, uintptr_t table)
{
    size_t count = MOST_METHODS;

    while (count && !cg_peek(copy, table, offsetof(struct vtable, methods[count])))
        count--;
    return count;
}

/* A copy of the object's table with the replacements in it, or NULL. */
static struct vtable *derive(const void *object, const struct cg_override *overrides, size_t count)
{
    struct cg_module_walk walk;

    cg_module_begin_walk(&walk);

    const struct cg_module *module = cg_module_at(&walk, table_of(object));
    struct vtable *table = module ? malloc(sizeof *table) : NULL;
    size_t length = table ? copy_table(table, table_of(object)) : 0;
    for (size_t i = 0; table && i < count; i++) {
        size_t at = cg_symbol_table_search(module, overrides[i].name, table->methods, length);

        if (at < length) {
            if (overrides[i].original)
                memcpy(overrides[i].original, &table->methods[at], sizeof(void *));
            table->methods[at] = overrides[i].replacement;
        } else if (!overrides[i].is_optional) {
            free(table);
            table = NULL;
        }
    }
    return table;
}

bool cg_vtable_find(const void *object, const struct cg_override *methods, size_t count)
{
    struct vtable *table = derive(object, methods, count);
    bool is_found = table != NULL;

    free(table);
    return is_found;
}

bool cg_vtable_override(void *object, const struct cg_override *overrides, size_t count)
{
    struct vtable *table = derive(object, overrides, count);

    if (table)
        __atomic_store_n((void ***)object, table->methods, __ATOMIC_RELEASE);
    return table != NULL;
}
