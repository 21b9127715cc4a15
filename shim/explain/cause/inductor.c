#include "explain/cause/inductor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explain/cause/inductor_source.h"
#include "explain/code/user_line.h"

#define ASSERTION "tl.device_assert("
#define MESSAGE "\"index out of bounds: "
#define MOST_ELEMENTS (UINT64_C(1) << 32)

/* NULL unless the assertion's line lies in the kernel. */
static struct cg_inductor_source *open_asserted(const cJSON *assertion, const cJSON *call,
                                                struct cg_process *process)
{
    struct cg_inductor_source *source =
        cg_inductor_source_open(cg_json_words(assertion, "file"), call, process);

    if (source &&
        cg_json_word(assertion, "line") - source->first_line < (uint64_t)source->line_count)
        return source;
    cg_inductor_source_close(source);
    return NULL;
}

bool cg_inductor_asserted(const cJSON *assertion, const cJSON *call)
{
    struct cg_inductor_source *source = open_asserted(assertion, call, NULL);
    bool is_there = source;

    cg_inductor_source_close(source);
    return is_there;
}

/* The load whose value becomes the term's, rather than deciding on it. */
static const struct cg_term *load_behind(const struct cg_formula *formula,
                                         const struct cg_term *term)
{
    bool flows[CG_MOST_TERMS] = {false};

    for (flows[term - formula->terms] = true; term >= formula->terms; term--) {
        if (!flows[term - formula->terms])
            continue;
        if (term->operation == CG_LOAD)
            return term;
        for (int i = term->operation == CG_CHOOSE; i < 3 && term->parts[i]; i++)
            flows[term->parts[i] - formula->terms] = true;
    }
    return NULL;
}

/* Many threads may load one element. Returns whether its bit is new. */
static bool mark(unsigned char *seen, uint64_t bit)
{
    bool is_new = !(seen[bit / 8] >> bit % 8 & 1);

    seen[bit / 8] |= 1 << bit % 8;
    return is_new;
}

static void search(struct cg_bad_value *found, int64_t *first_index,
                   struct cg_inductor_source *source, const struct cg_term *condition,
                   const struct cg_term *index, const struct cg_term *load)
{
    uint64_t elements = (load->window.end - load->pointer) / cg_element_size(load->element);

    if (!elements || elements > MOST_ELEMENTS)
        return;

    unsigned char *seen = calloc(elements / 4 + 1, 1);
    found->check.operand = (struct cg_operand){
        load->pointer, load->element, 1, {{elements, cg_element_size(load->element)}}};
    do {
        found->is_cut =
            !cg_process_has_time(source->process) || !cg_formula_evaluate(&source->formula);

        uint64_t position = (load->address - load->pointer) / cg_element_size(load->element);
        if (found->is_cut || position >= elements)
            continue;
        found->total += mark(seen, 2 * position);
        if (!condition->value && mark(seen, 2 * position + 1)) {
            *first_index = found->count ? *first_index : index->value;
            cg_bad_value_add(found, load->address, cg_element_load(load->element, &load->value));
        }
    } while (!found->is_cut && cg_formula_advance(&source->formula));
    free(seen);
}

/* As when positions are `start + torch.arange(n)`. */
static void search_without_load(struct cg_inductor_check *failed, struct cg_inductor_source *source,
                                const struct cg_term *condition, const struct cg_term *index)
{
    while (cg_process_has_time(source->process) && cg_formula_evaluate(&source->formula)) {
        if (!condition->value) {
            bool is_farther =
                index->value < 0 ? index->value < failed->index : index->value > failed->index;

            failed->index = is_farther || !failed->has_no_load ? index->value : failed->index;
            failed->has_no_load = true;
        }
        if (!cg_formula_advance(&source->formula))
            break;
    }
}

/* Works through the check on that line, if it has the `wanted` text or that is "". */
static void try_line(struct cg_bad_value *found, struct cg_inductor_check *failed,
                     struct cg_inductor_source *source, int line, const char *wanted)
{
    const char *call = strstr(source->lines[line], ASSERTION);
    const char *message = call ? strstr(call, MESSAGE) : NULL;

    if (!message)
        return;
    snprintf(failed->text, sizeof failed->text, "%.*s", (int)strcspn(message + 1, "\""),
             message + 1);
    if (*wanted && strcmp(wanted, failed->text) != 0)
        return;
    /* It reads "0 <= tmp4 < 1000". Where the sign is known, only "tmp4 < 1000". */
    message += strlen(MESSAGE);
    message += strncmp(message, "0 <= ", 5) ? 0 : 5;

    cg_inductor_source_forget(source);
    const struct cg_term *condition =
        cg_inductor_source_parse(source, line, call + strlen(ASSERTION));
    const struct cg_term *comparison = cg_inductor_source_parse(source, line, message);
    if (!condition || !comparison || comparison->operation != CG_LESS ||
        comparison->parts[1]->operation != CG_CONSTANT)
        return;

    const struct cg_term *index = comparison->parts[0];
    const struct cg_term *load = load_behind(&source->formula, index);
    *found = (struct cg_bad_value){.check.bound = comparison->parts[1]->value,
                                   .is_proven = !source->reads_output};
    if (load)
        search(found, &failed->index, source, condition, index, load);
    else
        search_without_load(failed, source, condition, index);
}

bool cg_inductor_find(struct cg_bad_value *found, struct cg_inductor_check *failed,
                      const cJSON *assertion, const cJSON *call, struct cg_process *process)
{
    struct cg_inductor_source *source = open_asserted(assertion, call, process);
    const cJSON *launcher = cg_inductor_frame(cg_maker_of(call));

    *found = (struct cg_bad_value){0};
    *failed = (struct cg_inductor_check){0};
    if (source) {
        try_line(found, failed, source, (int)(cg_json_word(assertion, "line") - source->first_line),
                 "");
    } else {
        /* The file that an assertion names may be on the machine that filled the cache. */
        source = cg_inductor_source_open(cg_json_words(launcher, "file"), call, process);
        for (int line = 0;
             source && line < source->line_count && !found->count && !failed->has_no_load; line++)
            try_line(found, failed, source, line, cg_json_words(assertion, "text"));
    }
    cg_inductor_source_close(source);
    return found->count || failed->has_no_load;
}
