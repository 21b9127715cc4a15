#include "explain/code/kernel_name.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "explain/code/signature.h"

#define LONGEST_WHOLE 48
#define NAME_LIMIT 100
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Kernels that only run a functor or a class of their template arguments. */
#define CARRIERS "@(*elementwise*|reduce_kernel|multi_tensor_apply_kernel|Kernel?(2)|device_kernel)"
/* The names in those arguments that say nothing of the operation. */
#define FILLERS                                                                                    \
    "@([0-9]*|__nv_*|gpu_*|?(AUnary|BUnary|Binary)Functor|*ListMetadata|*Op?(Scalar)?(List|"       \
    "Tensor)*Functor*|"                                                                            \
    "ReduceOp|func_wrapper_t|cuda_take_put_kernel|OpaqueType|Tensor*|?(B)Float*|Half|complex|"     \
    "?(un)signed|bool|char|short|int|long|float|double|true|false|const|void|array|lambda|"        \
    "operator)"

static const char *const prefixes[] = {
    "CUDAFunctorOnSelf_", "CUDAFunctorOnOther_", "CUDAFunctor_", "_cuda_", "launch_", "direct_"};
static const char *const suffixes[] = {"_cuda",    "_impl",     "_kernel", "_internal",
                                       "_out",     "_template", "Impl",    "Functor",
                                       "_functor", "Ops",       "Kernel",  "CUDA"};

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

bool cg_kernel_is_librarys(const char *name)
{
    static const char *const scopes[] = {
        "at::native::", "at::cuda::", "at_cuda_detail::", "cub::", "thrust::", "cutlass::"};
    char *head = strndup(name, strcspn(name, "<("));
    bool is_librarys = CG_CONTAINS_ANY(head, scopes);

    free(head);
    return is_librarys;
}

/* The caller frees it. What precedes the function may be a return type with arguments of its own.
 */
static char *function_of(const char *name)
{
    struct cg_text outer = {0};

    cg_signature_untemplated(&outer, name);

    const char *start = cg_text_string(&outer);
    for (const char *at = start; (at = strpbrk(at, ": ")) && at[1]; at++)
        start = at + 1;

    char *function = strdup(start);
    cg_text_free(&outer);
    return function;
}

static const char *trimmed(char *word)
{
    for (size_t i = 0; i < CG_COUNT(prefixes); i++)
        if (strncmp(word, prefixes[i], strlen(prefixes[i])) == 0)
            word += strlen(prefixes[i]);
    for (size_t i = 0; i < CG_COUNT(suffixes); i++) {
        size_t length = strlen(word), cut = strlen(suffixes[i]);

        if (length > cut && strcmp(word + length - cut, suffixes[i]) == 0) {
            word[length - cut] = '\0';
            return trimmed(word);
        }
    }
    return word;
}

/* The first name among the template arguments that is neither a scope nor a filler. */
static void append_operation(struct cg_text *text, const char *name)
{
    const char *end = cg_signature_params(name);

    for (const char *at = strchr(name, '<'); at && *at && (!end || at < end);) {
        size_t length = strspn(at, NAME_CHARACTERS);
        char *word = strndup(at, length);
        bool is_scope = strncmp(at + length, "::", 2) == 0 || strcmp(word, "anonymous") == 0 ||
                        strcmp(word, "namespace") == 0;
        bool is_found = length && length < NAME_LIMIT && !is_scope && !matches(FILLERS, word);

        at += CG_MAX(length, 1);
        if (is_found) {
            const char *operation = trimmed(word);

            /* One template does both, and its first argument says which. */
            if (strcmp(operation, "scatter_gather") == 0)
                operation = strncmp(at, "<true", 5) ? "gather" : "scatter";
            cg_text_printf(text, " (");
            cg_text_printable(text, operation, NAME_LIMIT);
            cg_text_printf(text, ")");
            at = NULL;
        }
        free(word);
    }
}

void cg_kernel_name_bare(struct cg_text *text, const char *name)
{
    char *function = function_of(name);

    cg_text_printable(text, function, NAME_LIMIT);
    free(function);
}

void cg_kernel_name_short(struct cg_text *text, const char *name)
{
    struct cg_text whole = {0};
    char *function = function_of(name);

    cg_signature_short(&whole, name, NAME_LIMIT);
    if (!cg_kernel_is_librarys(name) && (whole.length <= LONGEST_WHOLE || !strchr(name, '<'))) {
        cg_text_printf(text, "%s", cg_text_string(&whole));
    } else {
        cg_text_printable(text, function, NAME_LIMIT);
        if (strlen(function) < NAME_LIMIT && matches(CARRIERS, function))
            append_operation(text, name);
    }
    cg_text_free(&whole);
    free(function);
}
