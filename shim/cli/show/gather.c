#include "cli/show/gather.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output.h"
#include "explain/code/binary.h"
#include "explain/code/sources.h"
#include "explain/explain.h"
#include "explain/jobs/overview.h"
#include "explain/verdict.h"
#include "reader/files.h"
#include "reader/reader.h"
#include "reader/tidy.h"
#include "render/privacy.h"
#include "trace/secrets.h"

#define MOST_OTHER_VERDICTS 8
#define MOST_JOBS 20
#define PATH_LIMIT 1000

struct gathering {
    const struct cg_request *request;
    struct cg_view *view;
    struct cg_privacy privacy;
    struct cg_trace_list list;
    struct cg_summary *summaries;
    size_t count;
};

static void mention(struct gathering *all, struct cg_text *problem)
{
    cg_say("%s", cg_text_string(problem));
    if (all->request->is_public && problem->data) {
        cg_privacy_learn_text(&all->privacy, problem->data);
        cg_privacy_hide_text(&all->privacy, &problem->data);
    }
    cg_page_line(&all->view->unreadable, 0);
    cg_text_printf(all->view->unreadable.text, "%s", problem->data);
    cg_text_free(problem);
}

static void report(struct gathering *all, struct cg_text *problem)
{
    all->view->is_incomplete = true;
    mention(all, problem);
}

static void mention_closed_folders(struct gathering *all)
{
    for (char *rest = all->list.closed.data; rest && *rest;) {
        struct cg_text problem = {0};

        cg_text_printf(&problem, "%s", strsep(&rest, "\n"));
        mention(all, &problem);
    }
}

static void list_path(struct gathering *all, const char *path)
{
    size_t before = all->list.count;
    struct cg_text problem = {0};
    struct stat status;

    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        cg_trace_list_add(&all->list, path);
        return;
    }
    cg_trace_list_folder(&all->list, path);
    if (all->list.count == before) {
        cg_text_printable(&problem, path, PATH_LIMIT);
        cg_text_printf(&problem, ": no traces in or below this folder");
        report(all, &problem);
    }
}

static bool is_repeated(const struct stat *files, size_t index)
{
    for (size_t i = 0; i < index && S_ISREG(files[index].st_mode); i++)
        if (files[i].st_ino == files[index].st_ino && files[i].st_dev == files[index].st_dev)
            return true;
    return false;
}

static cJSON *ranked(cJSON *trace)
{
    if (trace) {
        cg_tidy_values(trace);
        cg_explain_briefly(trace);
    }
    return trace;
}

static void summarize(struct gathering *all, const char *path, bool keeps_trace)
{
    struct cg_summary *summary = &all->summaries[all->count];
    struct cg_text problem = {0};
    cJSON *trace = ranked((keeps_trace ? cg_trace_read : cg_trace_read_brief)(path, &problem));

    if (!trace) {
        report(all, &problem);
        return;
    }
    if (all->request->is_public) {
        cg_privacy_learn(&all->privacy, trace);
        cg_privacy_learn_text(&all->privacy, path);
    }
    cg_summary_make(summary, trace, path);
    if (!all->request->job || strcmp(summary->job, all->request->job) == 0) {
        summary->trace = keeps_trace ? trace : NULL;
        trace = keeps_trace ? NULL : trace;
        all->count++;
    } else {
        cg_summary_free(summary);
    }
    cg_json_delete(trace);
}

/* One trace is in memory at a time, except those from pipes, which cannot be read again. */
static void summarize_all(struct gathering *all)
{
    struct stat *files = calloc(all->list.count + 1, sizeof *files);

    all->summaries = calloc(all->list.count + 1, sizeof *all->summaries);
    for (size_t i = 0; files && all->summaries && i < all->list.count; i++) {
        const char *path = all->list.paths[i];
        bool is_file =
            strcmp(path, "-") != 0 && stat(path, &files[i]) == 0 && S_ISREG(files[i].st_mode);

        if (!is_repeated(files, i))
            summarize(all, path, !is_file || all->list.count == 1);
    }
    free(files);
}

static void hide_summaries(struct gathering *all)
{
    for (size_t i = 0; i < all->count; i++) {
        struct cg_summary *summary = &all->summaries[i];
        char **texts[] = {&summary->path, &summary->host, &summary->job, &summary->what};

        for (size_t j = 0; j < CG_COUNT(texts); j++)
            cg_privacy_hide_text(&all->privacy, texts[j]);
    }
}

/* Again, since 0.1.0 masked only the secrets that it knew. */
static void mask_command(cJSON *process)
{
    cJSON *masked = cg_json_array();
    const char *previous = NULL;

    CG_JSON_EACH (word, cg_json_get(process, "command")) {
        struct cg_text text = {0};

        if (!word->valuestring)
            continue;
        cg_secrets_mask_argument(&text, word->valuestring, previous);
        cg_json_push(masked, cg_json_string(cg_text_string(&text)));
        cg_text_free(&text);
        previous = word->valuestring;
    }
    cg_json_set(process, "command", masked);
}

/* Reads the whole trace and makes it ready to be shown. The caller deletes it. */
static cJSON *load(struct gathering *all, struct cg_summary *summary)
{
    struct cg_text problem = {0};
    cJSON *trace =
        summary->trace ? summary->trace : ranked(cg_trace_read(summary->source, &problem));

    summary->trace = NULL;
    if (!trace) {
        report(all, &problem);
        return NULL;
    }
    cg_tidy_stack_references(trace);
    cg_explain_further(trace, all->request->symbols);
    cg_sources_attach(trace, all->request->reads_sources);
    if (all->request->is_public) {
        cg_privacy_learn(&all->privacy, trace);
        mask_command(cg_json_get(trace, "process"));
        cg_privacy_hide(&all->privacy, trace);
    }
    return trace;
}

/* Whether its verdict would add something to the overview and to the lead's. */
static bool deserves_verdict(const struct cg_summary *member, const struct cg_summary *lead)
{
    return member == lead ||
           (member->part <= CG_ALSO_FAILED && strcmp(member->what, lead->what) != 0);
}

/* The first trace that loads is the one shown in full. */
static void add_verdict(struct gathering *all, struct cg_summary *member)
{
    struct cg_view *view = all->view;
    cJSON *trace = load(all, member);

    if (trace && !view->trace) {
        view->trace = trace;
        cg_verdict_of_trace(&view->verdict, trace, member->path);
    } else if (trace) {
        cg_verdict_of_trace(&view->others, trace, member->path);
        cg_json_delete(trace);
    }
}

static void describe_jobs(struct gathering *all, const struct cg_job *jobs, size_t count)
{
    struct cg_view *view = all->view;
    int verdicts = 0;

    for (size_t i = 0; i < count && i < MOST_JOBS; i++) {
        const struct cg_job *job = &jobs[i];

        if (all->count > 1)
            cg_overview(i ? &view->others : &view->overview, job);
        for (size_t j = 0; j < job->group_count; j++)
            if (!view->trace || (deserves_verdict(job->groups[j].members, job->groups->members) &&
                                 verdicts++ < MOST_OTHER_VERDICTS))
                add_verdict(all, job->groups[j].members);
    }
    if (count > 1) {
        cg_page_add(&view->overview, CG_PROSE, "other jobs");
        cg_text_printf(view->overview.text,
                       "%zu earlier, under \"Other failures\"; --job ID picks one", count - 1);
    }
    if (count > MOST_JOBS) {
        cg_page_add(&view->others, CG_CAUTION, "");
        cg_text_printf(view->others.text, "and %zu more jobs", count - MOST_JOBS);
    }
}

void cg_gather(struct cg_view *view, const struct cg_request *request)
{
    struct gathering all = {.request = request, .view = view};
    size_t job_count = 0;

    if (request->is_public)
        cg_privacy_learn_own(&all.privacy);
    for (int i = 0; i < request->path_count; i++)
        list_path(&all, request->paths[i]);
    mention_closed_folders(&all);
    summarize_all(&all);
    if (request->job && !all.count)
        cg_say("no trace is of job '%s'", request->job);
    hide_summaries(&all);

    struct cg_job *jobs = all.count ? cg_jobs_make(all.summaries, all.count, &job_count) : NULL;
    if (jobs) {
        describe_jobs(&all, jobs, job_count);
        cg_jobs_free(jobs, job_count);
    }
    if (cg_binary_was_hindered()) {
        struct cg_text problem = {0};

        cg_text_printf(
            &problem,
            "native frames may lack names and lines: memory is short, or libdw.so.1 was not found");
        report(&all, &problem);
    }
    for (size_t i = 0; i < all.count; i++)
        cg_summary_free(&all.summaries[i]);
    free(all.summaries);
    cg_trace_list_free(&all.list);
    cg_privacy_free(&all.privacy);
}

void cg_view_free(struct cg_view *view)
{
    cg_json_delete((cJSON *)view->trace);
    cg_page_free(&view->overview);
    cg_page_free(&view->verdict);
    cg_page_free(&view->others);
    cg_page_free(&view->unreadable);
}
