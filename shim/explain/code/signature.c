#include "explain/code/signature.h"

#include <string.h>

const char *cg_signature_params(const char *name)
{
    const char *at = name + strlen(name);
    int depth = 0;

    if (at == name || at[-1] != ')')
        return NULL;
    while (at-- > name) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return at;
    }
    return NULL;
}

const char *cg_signature_next(const char *at)
{
    int depth = 0;

    if (*at == ')')
        return NULL;
    while (*++at) {
        if (depth == 0 && (*at == ',' || *at == ')'))
            return at;
        depth += (strchr("(<[{", *at) != NULL) - (strchr(")>]}", *at) != NULL);
    }
    return NULL;
}

int cg_signature_count(const char *name)
{
    int count = 0;

    for (const char *at = cg_signature_params(name); at && (at = cg_signature_next(at));)
        count++;
    return count;
}

bool cg_signature_is_pointer(const char *type)
{
    const char *star = type ? strrchr(type, '*') : NULL;

    return star && !strchr(star, '>');
}

void cg_signature_short(struct cg_text *text, const char *name, size_t limit)
{
    static const char *const noise[] = {"at::native::", "(anonymous namespace)::"};
    const char *params = cg_signature_params(name);
    const char *end = params && params > name ? params : name + strlen(name);
    struct cg_text bare = {0};

    for (const char *at = strncmp(name, "void ", 5) ? name : name + 5; at < end;) {
        size_t skip = 0;

        for (size_t i = 0; i < CG_COUNT(noise); i++)
            if (strncmp(at, noise[i], strlen(noise[i])) == 0)
                skip = strlen(noise[i]);
        if (!skip)
            cg_text_append(&bare, at, 1);
        at += CG_MAX(skip, 1);
    }
    cg_text_printable(text, cg_text_string(&bare), limit);
    cg_text_free(&bare);
}

void cg_signature_untemplated(struct cg_text *text, const char *name)
{
    static const char unnamed[] = "<unnamed>::";
    struct cg_text whole = {0};
    int depth = 0;

    cg_signature_short(&whole, name, SIZE_MAX);
    for (const char *at = cg_text_string(&whole); *at; at++) {
        if (strncmp(at, unnamed, strlen(unnamed)) == 0) {
            at += strlen(unnamed) - 1;
            continue;
        }
        depth += *at == '<';
        if (depth <= 0)
            cg_text_append(text, at, 1);
        depth -= *at == '>';
    }
    cg_text_free(&whole);
}
