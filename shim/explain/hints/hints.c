#include "explain/hints/hints.h"

#include <string.h>

#include "api/generated/driver.h"
#include "explain/cause/exception.h"
#include "explain/code/signature.h"
#include "explain/hints/assert_hints.h"
#include "explain/hints/buffer_hints.h"

#define MOST_HINTS 3
#define KERNEL_LIMIT 120

/* Takes the message over. Nothing is added for a NULL `kind`, nor twice. */
static void add(cJSON *culprit, const char *kind, struct cg_text *message)
{
    cJSON *hints = cg_json_get(culprit, "hints");

    CG_JSON_EACH (known, hints)
        if (cg_json_is(known, "message", cg_text_string(message)))
            kind = NULL;
    if (kind && cg_json_length(hints) < MOST_HINTS) {
        cJSON *hint = cg_json_push(cg_json_list(culprit, "hints"), cg_json_object());

        cg_json_set(hint, "kind", cg_json_string(kind));
        cg_json_set(hint, "message", cg_json_string(cg_text_string(message)));
    }
    cg_text_free(message);
}

static void name_candidate(struct cg_text *message, const char *kernel)
{
    struct cg_text name = {0};

    cg_signature_short(&name, kernel ? kernel : "", KERNEL_LIMIT);
    cg_text_printf(message, "if it was %.*s, ", (int)strcspn(cg_text_string(&name), "<"),
                   cg_text_string(&name));
    cg_text_free(&name);
}

void cg_hints_add(cJSON *culprit, const cJSON *error)
{
    uint64_t code = cg_json_word(error, "code");
    bool is_exact = cg_json_is(culprit, "certainty", "exact");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    struct cg_text message = {0};

    /* Few kernels assert, so that says something of a candidate too; its buffers would not. */
    for (; cg_is_assertion(error) && call; call = call->next) {
        const cJSON *kernel = cg_json_get(call, "kernel");

        if (!is_exact)
            name_candidate(&message, cg_json_text(kernel, "name"));
        add(culprit, cg_hint_at_assert(&message, kernel, is_exact), &message);
    }
    if (is_exact && code == CUDA_ERROR_MISALIGNED_ADDRESS)
        add(culprit, cg_hint_at_alignment(&message, call), &message);
    if (is_exact && code == CUDA_ERROR_ILLEGAL_ADDRESS) {
        add(culprit, cg_hint_at_grid(&message, call), &message);
        add(culprit, cg_hint_at_32_bits(&message, call), &message);
        add(culprit, cg_hint_at_end(&message, call), &message);
    }
}
