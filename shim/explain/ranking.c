#include "explain/ranking.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "trace/collective.h"

#define MOST_FULL_CALLS 32

struct suspect {
    cJSON *call;
    int score;
    size_t index; /* in the library's list */
};

static const struct {
    const char *doubt;
    const char *note;
} notes[] = {
    {"overlap", "These were running at the same time."},
    {"unseen-work", "The cause may be work that cudaguard did not see being enqueued."},
    {"lost-work", "Some unfinished work could not be kept, and the cause may be among it."},
    {"outside-error",
     "This error comes from outside the program; any work listed was only running at the time."},
    {"unmarked-graph",
     "Only the graph's launch as a whole was marked. CUDAGUARD_GRAPH_MARKS=nodes, or block "
     "mode, names the node, unless the graph allocates memory or has conditional nodes."},
    {"no-breadcrumbs",
     "The driver gave no stream memory operations, so there are no breadcrumbs: all work "
     "that was not seen to finish is listed. Block mode narrows it down."},
    {"no-last-breadcrumb",
     "The last work on a stream may have finished unseen: a breadcrumb after it would have "
     "taken a hardware queue that the program may need. See CUDA_DEVICE_MAX_CONNECTIONS."},
};

/* Kernels that go by indices which are data fault far more often than the rest. */
static bool follows_indices(const char *name)
{
    static const char *const words[] = {"index", "gather", "scatter", "embedding", "nll_loss"};

    for (size_t i = 0; i < CG_COUNT(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

static int score_of(const cJSON *call)
{
    const cJSON *kernel = cg_json_get(call, "kernel");
    const char *name = cg_json_words(kernel, "name");
    /* Padding holds addresses from earlier calls, so a freed one in a large struct says little. */
    int score = cg_json_is(call, "stray", "freed")     ? 8
                : cg_json_is(call, "stray", "outside") ? 6
                                                       : cg_json_is(call, "stray", "freed-field");

    if (kernel)
        score += cg_is_collective(name) ? 1 : 3 + 2 * follows_indices(name);
    /* What had outrun its deadline was running long before the fault. */
    return score - (cg_json_get(call, "unverified") != NULL);
}

static int by_rank(const void *left, const void *right)
{
    const struct suspect *a = left;
    const struct suspect *b = right;
    uint64_t first = cg_json_word(a->call, "seq");
    uint64_t second = cg_json_word(b->call, "seq");

    if (a->score != b->score)
        return b->score - a->score;
    return first != second ? (first > second ? 1 : -1)
                           : (a->index > b->index) - (a->index < b->index);
}

static cJSON *in_full(struct suspect suspect, struct cg_process *process)
{
    if (cg_json_get(suspect.call, "buffers"))
        return suspect.call;

    cJSON *question = cg_json_object();
    cg_json_set(question, "index", cg_json_unsigned(suspect.index));

    cJSON *full = cg_process_ask(process, "suspect", question);
    if (full)
        cg_json_delete(suspect.call);
    return full ? full : suspect.call;
}

void cg_rank(cJSON *culprit, bool is_hang, struct cg_process *process)
{
    cJSON *calls = cg_json_list(culprit, "calls");
    size_t count = (size_t)cg_json_length(calls);
    struct suspect *suspects = calloc(count + 1, sizeof *suspects);

    for (size_t i = 0; i < count; i++) {
        cJSON *call = cg_json_take(calls, calls->child);

        suspects[i] =
            (struct suspect){call, is_hang ? !cg_json_get(call, "waiting") : score_of(call), i};
    }
    qsort(suspects, count, sizeof *suspects, by_rank);
    for (size_t i = 0; i < count; i++)
        cg_json_push(calls, i < MOST_FULL_CALLS ? in_full(suspects[i], process) : suspects[i].call);
    free(suspects);
    for (size_t i = 0; i < CG_COUNT(notes); i++)
        if (cg_json_is(culprit, "doubt", notes[i].doubt))
            cg_json_set(culprit, "note", cg_json_string(notes[i].note));
}
