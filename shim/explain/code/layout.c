#include "explain/code/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "explain/code/demangle.h"

/* nvcc launches each kernel through a function of this name, followed by the kernel's mangled one.
 */
#define STUB "__device_stub_"
#define DEEPEST_NESTING 16
#define MOST_FIELDS 256
/* A longer array of numbers is data, and no size or stride. */
#define MOST_NUMBERS 8
#define NO_OFFSET UINT64_MAX

#define EACH_CHILD(child, parent)                                                                  \
    for (int status = cg_libdw()->dwarf_child(parent, &(child)); status == 0;                      \
         status = cg_libdw()->dwarf_siblingof(&(child), &(child)))

static int tag_of(Dwarf_Die *die)
{
    return cg_libdw()->dwarf_tag(die);
}

/* Sets `type` to what lies beneath typedefs and qualifiers, and returns its size or 0. */
static Dwarf_Word type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    const struct cg_libdw *dw = cg_libdw();
    Dwarf_Attribute *attribute = dw->dwarf_attr_integrate(die, DW_AT_type, &(Dwarf_Attribute){0});
    Dwarf_Word size;

    return dw->dwarf_formref_die(attribute, type) && dw->dwarf_peel_type(type, type) == 0 &&
                   dw->dwarf_aggregate_size(type, &size) == 0
               ? size
               : 0;
}

/* NULL for what is neither a pointer nor a number. */
static const char *kind_of(Dwarf_Die *type)
{
    if (tag_of(type) == DW_TAG_pointer_type)
        return "pointer";
    switch (tag_of(type) == DW_TAG_base_type ? cg_die_number(type, DW_AT_encoding, 0) : 0) {
    case DW_ATE_float:
        return "float";
    case DW_ATE_signed:
        return "signed";
    case DW_ATE_unsigned:
        return "unsigned";
    default:
        return NULL;
    }
}

static void add_fields(cJSON *fields, Dwarf_Die *holder, const char *name, uint64_t offset,
                       int depth);

static void add_members(cJSON *fields, Dwarf_Die *type, const char *name, uint64_t offset,
                        int depth)
{
    Dwarf_Die member;

    EACH_CHILD (member, type) {
        /* Static members have no place in it, and bit fields no whole bytes. */
        uint64_t place = cg_die_number(&member, DW_AT_data_member_location, NO_OFFSET);
        const char *own = cg_die_text(&member, DW_AT_name);
        struct cg_text path = {0};

        if (place == NO_OFFSET || cg_die_number(&member, DW_AT_bit_size, 0))
            continue;
        /* The user writes sizes[1] for std::array's sizes._M_elems[1]. */
        cg_text_printf(&path, own && strncmp(own, "_M_", 3) != 0 ? "%s.%s" : "%s", name, own);
        add_fields(fields, &member, cg_text_string(&path), offset + place, depth + 1);
        cg_text_free(&path);
    }
}

static void add_elements(cJSON *fields, Dwarf_Die *array, Dwarf_Word size, const char *name,
                         uint64_t offset, int depth)
{
    Dwarf_Die element, dimension;
    Dwarf_Word step = type_of(array, &element);
    const char *kind = step ? kind_of(&element) : NULL;
    int dimensions = 0;

    EACH_CHILD (dimension, array)
        dimensions++;
    if (!step || dimensions != 1 ||
        (kind && strcmp(kind, "pointer") != 0 && size / step > MOST_NUMBERS))
        return;
    for (uint64_t i = 0; i < size / step && i < MOST_FIELDS; i++) {
        struct cg_text path = {0};

        cg_text_printf(&path, "%s[%lu]", name, i);
        add_fields(fields, array, path.data, offset + i * step, depth + 1);
        cg_text_free(&path);
    }
}

/* `holder` is whatever has the type: a parameter, a member, a base class or an array. */
static void add_fields(cJSON *fields, Dwarf_Die *holder, const char *name, uint64_t offset,
                       int depth)
{
    Dwarf_Die type;
    Dwarf_Word size = type_of(holder, &type);

    if (!size || depth > DEEPEST_NESTING || cg_json_length(fields) >= MOST_FIELDS)
        return;
    if (tag_of(&type) == DW_TAG_structure_type || tag_of(&type) == DW_TAG_class_type) {
        add_members(fields, &type, name, offset, depth);
    } else if (tag_of(&type) == DW_TAG_array_type) {
        add_elements(fields, &type, size, name, offset, depth);
    } else if (depth && kind_of(&type) && (size == 4 || size == 8)) {
        cJSON *field = cg_json_push(fields, cg_json_object());

        cg_json_set(field, "name", cg_json_string(name));
        cg_json_set(field, "offset", cg_json_unsigned(offset));
        cg_json_set(field, "size", cg_json_unsigned(size));
        cg_json_set(field, "kind", cg_json_string(kind_of(&type)));
    }
}

/* NULL unless the stub's parameters, which are references to structs, have the kernel's sizes. */
static cJSON *layout_of(Dwarf_Die *stub, const cJSON *params)
{
    const cJSON *param = cg_json_first(params);
    cJSON *layout = cg_json_array();
    bool fits = true;
    Dwarf_Die child, declared, type;

    EACH_CHILD (child, stub) {
        if (tag_of(&child) != DW_TAG_formal_parameter)
            continue;

        bool is_reference =
            type_of(&child, &declared) && tag_of(&declared) == DW_TAG_reference_type;
        Dwarf_Die *holder = is_reference ? &declared : &child;
        fits &= param && type_of(holder, &type) == cg_json_word(param, "size");
        add_fields(cg_json_push(layout, cg_json_array()), holder, "", 0, 0);
        param = param ? param->next : NULL;
    }
    if (fits && !param)
        return layout;
    cg_json_delete(layout);
    return NULL;
}

static bool is_stub_of(Dwarf_Die *die, const char *kernel)
{
    const char *name = tag_of(die) == DW_TAG_subprogram ? cg_die_text(die, DW_AT_name) : NULL;

    if (!name || strncmp(name, STUB, strlen(STUB)) != 0)
        return false;

    /* An extern "C" kernel's stub has a signature, though the kernel has none. */
    char *full = cg_demangle(name + strlen(STUB));
    size_t length = strlen(kernel);
    bool is_same = strncmp(full, kernel, length) == 0 && (!full[length] || full[length] == '(');
    free(full);
    return is_same;
}

cJSON *cg_layout_of_kernel(Dwarf_Die *unit, const cJSON *kernel)
{
    cJSON *layout = NULL;
    Dwarf_Die die;

    EACH_CHILD (die, unit)
        if (!layout && is_stub_of(&die, cg_json_words(kernel, "name")))
            layout = layout_of(&die, cg_json_get(kernel, "params"));
    return layout;
}
