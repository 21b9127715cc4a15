#include "explain/program/parameters.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "explain/code/binary.h"
#include "explain/code/kernel_name.h"
#include "explain/code/layout.h"
#include "explain/code/names.h"
#include "explain/code/signature.h"
#include "explain/code/user_line.h"
#include "explain/program/declaration.h"
#include "explain/program/fields.h"
#include "reader/files.h"

#define MOST_NAMES 256
#define LONGEST_SEARCH CG_SECOND
#define LARGEST_SOURCE (4 << 20)

cJSON *cg_parameters_ask(const cJSON *calls, struct cg_process *process)
{
    cJSON *question = cg_json_object();
    cJSON *seen = cg_json_object();
    int count = 0;

    CG_JSON_EACH (call, calls) {
        const char *name = cg_json_text(cg_json_get(call, "kernel"), "name");

        /* A kernel with a C++ signature is none of theirs. */
        if (!name || strchr(name, '(') || cg_json_get(seen, name) || count++ >= MOST_NAMES)
            continue;
        cg_json_flag(seen, name, true);
        cg_json_push(cg_json_list(question, "names"), cg_json_string(name));
    }
    cg_json_delete(seen);
    return cg_process_ask(count ? process : NULL, "parameters", question);
}

/* Overloads differ in their number of parameters, or in which of them are pointers. */
static bool fits(const cJSON *variant, const cJSON *params)
{
    const cJSON *param = cg_json_first(params);
    int spare = cg_json_length(params) - cg_json_length(cg_json_get(variant, "params"));

    if (spare < 0 || spare > cg_json_number(variant, "hidden", 0))
        return false;
    CG_JSON_EACH (declared, cg_json_get(variant, "params")) {
        if (cg_json_get(param, "type") && cg_json_get(declared, "type") &&
            cg_signature_is_pointer(cg_json_text(param, "type")) !=
                cg_signature_is_pointer(cg_json_text(declared, "type")))
            return false;
        param = param->next;
    }
    return true;
}

static bool agree(const cJSON *one, const cJSON *other)
{
    for (; one && other; one = one->next, other = other->next)
        if (strcmp(cg_json_words(one, "name"), cg_json_words(other, "name")) != 0 ||
            strcmp(cg_json_words(one, "type"), cg_json_words(other, "type")) != 0)
            return false;
    return one == other;
}

void cg_parameter_set_name(cJSON *call, cJSON *param, const char *name)
{
    cg_json_set(param, "name", cg_json_string(name));
    CG_JSON_EACH (buffer, cg_json_get(call, "buffers"))
        if (cg_json_number(buffer, "argument", -1) == cg_json_number(param, "index", -2) &&
            !cg_json_get(buffer, "field_offset"))
            cg_json_set(buffer, "parameter", cg_json_string(name));
}

/* Takes the variants over. */
static void name_by(cJSON *call, cJSON *variants)
{
    cJSON *params = cg_json_get(cg_json_get(call, "kernel"), "params");
    const cJSON *declared = NULL;
    bool is_clear = true;

    CG_JSON_EACH (variant, variants) {
        const cJSON *first = cg_json_first(cg_json_get(variant, "params"));

        if (fits(variant, params)) {
            is_clear &= !declared || agree(declared, first);
            declared = first;
        }
    }
    CG_JSON_EACH (param, declared && is_clear ? params : NULL) {
        cg_json_flag(param, "hidden", !declared);
        cg_parameter_set_name(call, param, cg_json_text(declared, "name"));
        if (cg_json_text(declared, "type") && !cg_json_get(param, "type"))
            cg_param_set_type(param, cg_json_text(declared, "type"));
        declared = declared ? declared->next : NULL;
    }
    cg_json_delete(variants);
}

void cg_parameters_name(cJSON *call, const cJSON *known)
{
    const char *name = cg_json_words(cg_json_get(call, "kernel"), "name");
    uint64_t function = cg_json_word(cg_json_get(cg_maker_of(call), "args"), "f");

    if (!known || !cg_json_get(call, "buffers"))
        return;

    /* Triton compiles a kernel anew, without the parameter, when that is 1 or None. */
    cJSON *variants = cg_json_array();
    CG_JSON_EACH (kernel, cg_json_get(known, "kernels"))
        if (cg_json_is(kernel, "name", name) && cg_json_word(kernel, "function") == function)
            cg_json_push(variants, cg_json_copy(kernel));
    CG_JSON_EACH (source, cg_json_get(known, "sources"))
        cg_declarations_add(variants, source->valuestring ? source->valuestring : "", name);
    name_by(call, variants);
}

static bool was_built_from(const char *module, const char *file)
{
    struct stat built, written;

    return stat(module, &built) == 0 && stat(file, &written) == 0 && S_ISREG(written.st_mode) &&
           written.st_mtime <= built.st_mtime;
}

struct search {
    const char *module;
    const cJSON *kernel;
    struct cg_text name;
    cJSON *variants;
    cJSON *layout;
    int64_t deadline;
};

static void search_file(const char *path, void *context)
{
    static const char *const foreign[] = {"/usr/include/", "/usr/lib/", "/targets/",
                                          "/torch/include/"};
    const struct search *search = context;
    struct cg_text source = {0}, cause = {0};

    if (!CG_CONTAINS_ANY(path, foreign) && cg_now() < search->deadline &&
        was_built_from(search->module, path) && cg_file_read(path, LARGEST_SOURCE, &source, &cause))
        cg_declarations_add(search->variants, cg_text_string(&source),
                            cg_text_string(&search->name));
    cg_text_free(&source);
    cg_text_free(&cause);
}

static void search_unit(Dwarf_Die *unit, void *context)
{
    struct search *search = context;

    if (!search->layout)
        search->layout = cg_layout_of_kernel(unit, search->kernel);
}

/*
 * nvcc's debug information has __cuda_0 and so on for their names. But the launch passes through a
 * stub in the unit that defines the kernel, and that lists its files.
 */
void cg_parameters_read_source(cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    const cJSON *frame = cg_json_first(cg_json_get(cg_maker_of(call), "native_stack"));
    struct search search = {cg_json_words(kernel, "module"), kernel,
                            .deadline = cg_now() + LONGEST_SEARCH};

    while (frame && !(cg_json_get(frame, "file") && cg_json_is(frame, "module", search.module)))
        frame = frame->next;
    if (!frame)
        return;

    struct cg_code_site site = {cg_json_word(frame, "offset") - 1, true, search_unit, search_file,
                                .context = &search};
    search.variants = cg_json_array();
    cg_kernel_name_bare(&search.name, cg_json_words(kernel, "name"));
    cg_binary_look_up(search.module, NULL, &site, 1, search.deadline);
    name_by(call, search.variants);
    cg_fields_set(call, search.layout);
    cg_json_delete(search.layout);
    cg_code_site_clear(&site);
    cg_text_free(&search.name);
}
