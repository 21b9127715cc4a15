#include <inttypes.h>
#include <string.h>

#include "explain/code/kernel_name.h"
#include "explain/describe/argument.h"
#include "explain/describe/page.h"
#include "explain/repeats.h"

#define MOST_OF_A_KIND 2
#define MOST_SHOWN 3

static const struct kind {
    const char *what;
    const char *words;
    const char *unit;  /* NULL if it has no numbers */
    bool is_technical; /* in a library's kernel, it means nothing to the user */
} kinds[] = {
    {"freed", " has been freed", NULL, false},
    {"stray", " points into no buffer", NULL, false},
    {"scalar", " is ", "", true},
    {"size", " has a block of ", " bytes", false},
    {"offset", " starts at byte ", " of its buffer", false},
    {"maker", " is a buffer from another line", NULL, false},
    {"shared_bytes", "shared memory is ", " bytes", true},
    {"grid", "the grid is ", "", true},
    {"threads", "a block has ", " threads", true},
    {"build", "the kernel is another build or copy", NULL, true},
};

static const char *ordinal_ending(uint64_t number)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};

    return endings[number % 10 > 3 || number / 10 % 10 == 1 ? 0 : number % 10];
}

static void append_number(struct cg_page *page, const cJSON *change, const char *key)
{
    const cJSON *item = cg_json_get(change, key);

    if (cg_json_first(item))
        cg_page_tuple(page, item);
    else if (cg_json_is(change, "what", "offset"))
        cg_text_printf(page->text, "%" PRIu64, cg_json_word(change, key));
    else if (cg_json_text(change, key))
        cg_page_text(page, change, key);
    else
        cg_text_printf(page->text, "%.15g", cg_json_number(change, key, 0));
}

static void append_change(struct cg_page *page, const struct kind *kind, const cJSON *change,
                          const cJSON *call)
{
    if (cg_json_get(change, "argument"))
        cg_page_argument(page, change, call);
    cg_text_printf(page->text, "%s", kind->words);
    if (!kind->unit)
        return;
    append_number(page, change, "now");
    cg_text_printf(page->text, "%s (was ", kind->unit);
    append_number(page, change, "was");
    cg_text_printf(page->text, ")");
}

static void append_changes(struct cg_page *page, const cJSON *repeats, const cJSON *call)
{
    bool is_librarys = cg_kernel_is_librarys(cg_json_words(cg_json_get(call, "kernel"), "name"));
    int shown = 0;

    for (const struct kind *kind = kinds; kind < kinds + CG_COUNT(kinds); kind++) {
        int of_kind = 0;

        CG_JSON_EACH (change, cg_json_get(repeats, "changes")) {
            if (!cg_json_is(change, "what", kind->what) || (is_librarys && kind->is_technical) ||
                of_kind++ >= MOST_OF_A_KIND || shown == MOST_SHOWN)
                continue;
            cg_text_printf(page->text, shown++ ? ", " : ". This time ");
            append_change(page, kind, change, call);
        }
    }
    if (!cg_json_first(cg_json_get(repeats, "changes")) && cg_json_is_true(repeats, "all_compared"))
        cg_text_printf(page->text, ", and no change is seen in the grid, scalars or sizes");
}

void cg_repeats_row(struct cg_page *page, const cJSON *culprit)
{
    const cJSON *repeats = cg_json_get(culprit, "repeats");
    uint64_t count = cg_json_word(repeats, "count");
    bool is_exact = !cg_json_is_true(repeats, "at_least");

    if (!cg_json_get(repeats, "count") || !(count || is_exact))
        return;
    cg_page_row(page, "when");
    if (cg_json_is_true(repeats, "autotuning"))
        cg_text_printf(page->text, "in a trial run of the autotuner, ");
    if (count)
        cg_text_printf(page->text, "%sthe %" PRIu64 "%s", is_exact ? "" : "at least ", count + 1,
                       ordinal_ending(count + 1));
    else
        cg_text_printf(page->text, "the first");
    cg_text_printf(page->text, cg_json_is_true(repeats, "replays")
                                   ? " time that this graph was replayed"
                                   : " time that this line launched this kernel");
    if (!count && cg_json_is_true(repeats, "replays"))
        cg_text_printf(page->text, " since it was made or updated");
    if (count == 1 && is_exact && !cg_json_get(repeats, "unfinished"))
        cg_text_printf(page->text, "; the first passed");
    else if (count && is_exact && !cg_json_get(repeats, "unfinished"))
        cg_text_printf(page->text, "; the %" PRIu64 " before passed", count);
    append_changes(page, repeats, cg_json_first(cg_json_get(culprit, "calls")));
}
