#include "explain/jobs/overview.h"

#include <stdlib.h>
#include <string.h>

#include "explain/describe/page.h"
#include "reader/tidy.h"

#define MOST_GROUPS 30
#define MOST_RANGES 24
#define MOST_PROCESSES 4
#define MOST_RANKS (1 << 20)

static bool has_rank(const struct cg_summary *member)
{
    return member->rank >= 0 && member->rank < MOST_RANKS;
}

static void append_process(struct cg_text *text, const struct cg_summary *member)
{
    cg_text_printf(text, member->rank >= 0 ? "rank %.0f" : "pid %.0f",
                   member->rank >= 0 ? member->rank : member->pid);
    if (member->host[0])
        cg_text_printf(text, " on %s", member->host);
}

/* A set of ranks, as a flag for each number below `size`. */
struct ranks {
    char *flags;
    size_t size;
    size_t count;
};

static struct ranks ranks_of(const struct cg_summary *members, size_t count, size_t least_size)
{
    struct ranks ranks = {.size = least_size};

    for (size_t i = 0; i < count; i++)
        if (has_rank(&members[i]))
            ranks.size = CG_MAX(ranks.size, (size_t)members[i].rank + 1);
    ranks.flags = calloc(ranks.size + 1, 1);
    for (size_t i = 0; i < count; i++)
        if (has_rank(&members[i]) && !ranks.flags[(size_t)members[i].rank]) {
            ranks.flags[(size_t)members[i].rank] = 1;
            ranks.count++;
        }
    return ranks;
}

/* As "ranks 0-2, 5". */
static void append_ranks(struct cg_text *text, struct ranks ranks)
{
    int ranges = 0;

    cg_text_printf(text, ranks.count > 1 ? "ranks" : "rank");
    for (size_t rank = 0; rank < ranks.size; rank++) {
        size_t first = rank;

        if (!ranks.flags[rank])
            continue;
        if (ranges++ == MOST_RANGES) {
            cg_text_printf(text, ", ... (%zu in all)", ranks.count);
            return;
        }
        while (ranks.flags[rank + 1])
            rank++;
        cg_text_printf(text, "%s %zu", ranges > 1 ? "," : "", first);
        if (rank > first)
            cg_text_printf(text, "-%zu", rank);
    }
}

static void append_members(struct cg_text *text, const struct cg_summary *members, size_t count)
{
    struct ranks ranks = ranks_of(members, count, 0);

    if (count > 1 && ranks.count == count) {
        append_ranks(text, ranks);
    } else {
        for (size_t i = 0; i < count && i < MOST_PROCESSES; i++) {
            cg_text_printf(text, i ? ", " : "");
            append_process(text, &members[i]);
        }
        if (count > MOST_PROCESSES)
            cg_text_printf(text, " and %zu more", count - MOST_PROCESSES);
    }
    free(ranks.flags);
}

static void append_time(struct cg_text *text, const struct cg_summary *member,
                        const struct cg_summary *lead)
{
    double gap = member->noticed - lead->noticed;

    if (member != lead && member->noticed && lead->noticed) {
        cg_text_printf(text, ", %.3f s %s", CG_MAX(gap, -gap), gap < 0 ? "earlier" : "later");
    } else {
        cg_text_printf(text, ", at ");
        cg_time_describe(text, member->noticed);
    }
}

static size_t count_first(const struct cg_job *job)
{
    size_t count = 0;

    while (count < job->count && job->members[count].part == CG_FIRST)
        count++;
    return count;
}

static void add_headline(struct cg_page *page, const struct cg_job *job)
{
    const struct cg_summary *lead = job->groups->members;
    size_t firsts = count_first(job);

    cg_page_add(page, firsts ? CG_FAILURE : CG_ALL_CLEAR, CG_PRODUCT_LABEL);

    struct cg_text *text = page->text;
    if (!firsts) {
        cg_text_printf(text, "no process failed");
    } else {
        append_members(text, job->members, firsts);
        if (lead->outcome == CG_COLLECTIVE_HANG)
            cg_text_printf(text, " hung waiting in a collective");
        else
            cg_text_printf(text, " %s%s", lead->outcome == CG_OWN_HANG ? "hung" : "failed",
                           firsts > 1       ? ", and the clocks cannot tell which was first"
                           : job->count > 1 ? " first"
                                            : "");
    }
    cg_text_printf(text, " (%zu trace%s%s%s)", job->count, job->count > 1 ? "s" : "",
                   lead->job[0] ? " of job " : "", lead->job);
}

static const char *remark_on(const struct cg_summary *member, const struct cg_summary *lead)
{
    if (member->part == CG_FOLLOWED)
        return ": probably only a consequence";
    if (member->part != CG_HUNG)
        return member->part == CG_ALSO_FAILED && strcmp(member->what, lead->what) == 0
                   ? ": the same failure"
                   : "";
    if (lead->outcome < CG_OWN_HANG && cg_is_surely_before(member, lead))
        return ": already stuck before the failure";
    return (lead->outcome < CG_OWN_HANG && has_rank(member)) ||
                   member->outcome == CG_COLLECTIVE_HANG
               ? ": probably waiting for the first"
               : "";
}

static void add_group(struct cg_page *page, const struct cg_group *group, const struct cg_job *job)
{
    static const char *const labels[] = {"first", "also failed", "followed", "hung", "healthy"};
    const struct cg_summary *lead = job->groups->members;
    const struct cg_summary *member = group->members;
    bool is_tied = member->part == CG_FIRST && count_first(job) > 1;

    cg_page_add(page, member->part == CG_FIRST ? CG_KEY : CG_PLAIN,
                is_tied ? "unordered" : labels[member->part]);
    append_members(page->text, member, group->count);
    if (member->part == CG_UNHARMED)
        return;
    append_time(page->text, member, lead);
    cg_text_printf(page->text, "%s", remark_on(member, lead));
    cg_page_row(page, "");
    cg_text_printf(page->text, "%s", member->what);
    cg_page_row(page, "");
    cg_text_printf(page->text, "%s", member->path);
    if (group->count > 1)
        cg_text_printf(page->text, " and %zu more", group->count - 1);
}

static void add_missing(struct cg_page *page, const struct cg_job *job)
{
    const struct cg_summary *lead = job->groups->members;
    size_t world = lead->world_size > 0 && lead->world_size <= MOST_RANKS && has_rank(lead)
                       ? (size_t)lead->world_size
                       : 0;
    struct ranks ranks = ranks_of(job->members, job->count, world);

    ranks.count = 0;
    for (size_t i = 0; i < ranks.size; i++) {
        ranks.flags[i] = (char)(i < world && !ranks.flags[i]);
        ranks.count += ranks.flags[i] != 0;
    }
    if (ranks.count) {
        cg_page_row(page, "no trace");
        append_ranks(page->text, ranks);
        cg_text_printf(page->text, lead->outcome == CG_COLLECTIVE_HANG
                                       ? ": look there first, since the others may wait for them"
                                       : ": no GPU fault was recorded there");
    }
    free(ranks.flags);
}

static void add_doubts(struct cg_page *page, const struct cg_job *job)
{
    const struct cg_summary *lead = job->groups->members;
    struct ranks ranks = ranks_of(job->members, job->count, 0);
    size_t firsts = count_first(job);
    bool spans_hosts = false;
    bool lacks_time = false;
    size_t ranked = 0;

    for (size_t i = 0; i < job->count; i++) {
        const struct cg_summary *member = &job->members[i];

        spans_hosts |= (firsts == 1 || i < firsts) && strcmp(member->host, lead->host) != 0;
        lacks_time |= i < firsts && !member->noticed;
        ranked += has_rank(member);
    }
    if (firsts > 1)
        cg_page_prose(
            page, "order",
            lacks_time ? "Not every trace says when it was made."
            : spans_hosts
                ? "They are on different hosts, whose clocks may differ by a second. The "
                  "earliest by its own clock is shown."
                : "Their blamed work overlapped in time. The first to be noticed is shown.");
    else if (firsts && spans_hosts)
        cg_page_prose(page, "order", "This takes the hosts' clocks to agree within a second.");
    if (ranks.count < ranked)
        cg_page_prose(page, "note",
                      "Some ranks appear twice: these may be several runs, or a rank's children.");
    free(ranks.flags);
}

void cg_overview(struct cg_page *page, const struct cg_job *job)
{
    size_t unlisted = 0;

    add_headline(page, job);
    for (size_t i = 0; i < job->group_count; i++) {
        if (i < MOST_GROUPS)
            add_group(page, &job->groups[i], job);
        else
            unlisted += job->groups[i].count;
    }
    if (unlisted) {
        cg_page_row(page, "and");
        cg_text_printf(page->text, "%zu more traces", unlisted);
    }
    add_missing(page, job);
    add_doubts(page, job);
}
