#include "cli/run/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/options.h"
#include "base/output.h"
#include "reader/reader.h"
#include "render/text.h"

#define MOST_LISTED_TRACES 8
#define INCOMPLETE "some processes' logs in the temporary folder were lost, so faults may be missed"

/* A program that finds no GPU makes a few calls too, and then falls back to the CPU. */
static bool saw_work(const struct cg_account *account)
{
    return account->launches || account->transfers;
}

static const char *why_nothing_was_guarded(const struct cg_account *account)
{
    if (account->processes)
        return "CUDA was called, but no GPU work was seen";
    return cg_options_say_off() ? "no CUDA call was seen, since the mode is off"
                                : "no CUDA call was seen";
}

int cg_result_status(const struct cg_result *result)
{
    if (result->account.failed)
        return CG_EXIT_FAULT;
    if (result->ending.status)
        return result->ending.status;
    if (result->account.is_incomplete)
        return CG_EXIT_OWN_FAILURE;
    return result->request->requires_cuda && !saw_work(&result->account) ? CG_EXIT_NO_CUDA : 0;
}

/* For a file that is there, yet could not be started. */
static const char *advice_on(const char *program)
{
    const char *extension = strrchr(program, '.');

    if (access(program, F_OK) != 0)
        return "";
    if (extension && strcmp(extension, ".py") == 0)
        return "; put 'python' before it";
    return strchr(program, '/') ? "" : "; put './' before it";
}

static void describe_ending(const struct cg_result *result, struct cg_text *text)
{
    const struct cg_ending *ending = &result->ending;
    const char *program = result->request->command[0];

    if (ending->start_error)
        cg_text_printf(text, "cannot run '%s': %s%s", program, strerror(ending->start_error),
                       advice_on(program));
    else if (ending->signal)
        cg_text_printf(text, "the command was killed by signal %d (%s)", ending->signal,
                       strsignal(ending->signal));
    else
        cg_text_printf(text, "the command exited with status %d", ending->status);
}

bool cg_result_problem(const struct cg_result *result, struct cg_text *text)
{
    if (result->ending.status)
        describe_ending(result, text);
    else if (result->account.is_incomplete)
        cg_text_printf(text, INCOMPLETE);
    else if (result->request->requires_cuda && !saw_work(&result->account))
        cg_text_printf(text, "%s", why_nothing_was_guarded(&result->account));
    else
        return false;
    return true;
}

bool cg_result_is_remarkable(const struct cg_result *result)
{
    const struct cg_account *account = &result->account;

    return account->failed || account->notable_count || account->is_incomplete ||
           account->unchecked || account->stepped_aside || result->out_of_memory.length ||
           result->ending.start_error || (!saw_work(account) && !result->ending.status);
}

static void append_count(struct cg_text *text, uint64_t count, const char *one, const char *many)
{
    cg_text_printf(text, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

void cg_result_totals(const struct cg_result *result, struct cg_text *text)
{
    cg_text_printf(text, "guarded ");
    append_count(text, result->account.processes, "process, ", "processes, ");
    append_count(text, result->account.launches, "launch, ", "launches, ");
    append_count(text, result->account.checked_calls, "call checked", "calls checked");
    if (result->account.unchecked) {
        cg_text_printf(text, ", but the last GPU work of ");
        append_count(text, result->account.unchecked, "process", "processes");
        cg_text_printf(text, " went unchecked");
    }
    if (!result->account.stepped_aside)
        return;
    cg_text_printf(text, ", but ");
    append_count(text, result->account.stepped_aside, "process", "processes");
    cg_text_printf(text, " went on unguarded for lack of host memory");
}

const char *cg_outcome_name(enum cg_outcome outcome)
{
    static const char *const names[] = {"no fault", "possible hang", "error finding",
                                        "sticky error"};

    return names[outcome];
}

void cg_result_load_verdicts(struct cg_page *page, const char *saved)
{
    char *lines = *saved && cg_json_load() ? strdup(saved) : NULL;

    cg_page_load(page, lines);
    free(lines);
}

/* The command may have captured them, or buried them under tracebacks. */
static void repeat_verdicts(const struct cg_account *account)
{
    struct cg_page page = {0};
    struct cg_text text = {0};

    /* The weightiest come last, where they stay in sight. */
    for (size_t i = account->notable_count; i--;)
        cg_result_load_verdicts(&page, account->notable[i].verdicts);
    cg_page_as_text(&text, &page, NULL);
    cg_stderr_write(text.data, text.length);
    cg_text_free(&text);
    cg_page_free(&page);
}

static void list_traces(const struct cg_account *account)
{
    for (size_t i = 0; i < account->notable_count && i < MOST_LISTED_TRACES; i++) {
        const struct cg_run_log *log = &account->notable[i];

        cg_say("%s in process %d; trace: %s", cg_outcome_name(log->outcome), log->pid,
               log->location[0] ? log->location : "not written");
    }
    if (account->notable_count > MOST_LISTED_TRACES)
        cg_say("and %zu more", account->notable_count - MOST_LISTED_TRACES);
}

/* Returns the colour that suits it. */
static const char *conclude(const struct cg_result *result, struct cg_text *text)
{
    const struct cg_colours *colours = cg_colours_for(stderr);
    const struct cg_account *account = &result->account;

    if (account->failed) {
        cg_text_printf(text, "FAILED: errors in ");
        append_count(text, account->failed, "process", "processes");
        return colours->red;
    }
    if (account->is_incomplete) {
        cg_text_printf(text, "FAILED: " INCOMPLETE);
        return colours->red;
    }
    if (account->out_of_memory && result->ending.status) {
        cg_text_printf(text, "out of memory in ");
        append_count(text, account->out_of_memory, "process", "processes");
        return colours->red;
    }
    if (!saw_work(account)) {
        bool is_required = result->request->requires_cuda;

        cg_text_printf(text, "%s: %s", is_required ? "FAILED" : "warning",
                       why_nothing_was_guarded(account));
        return is_required ? colours->red : colours->yellow;
    }
    cg_text_printf(text, account->reported ? "no GPU errors beyond pytest's" : "no GPU errors");
    if (account->hung) {
        cg_text_printf(text, ", but a possible hang in ");
        append_count(text, account->hung, "process", "processes");
    }
    return account->hung || account->unchecked || account->stepped_aside || result->ending.status
               ? colours->yellow
               : colours->green;
}

void cg_result_print(const struct cg_result *result)
{
    struct cg_text words = {0};
    struct cg_text line = {0};

    if (result->ending.start_error) {
        describe_ending(result, &words);
        cg_say("%s", cg_text_string(&words));
        cg_text_free(&words);
        return;
    }
    cg_stderr_write(result->out_of_memory.data, result->out_of_memory.length);
    repeat_verdicts(&result->account);
    list_traces(&result->account);

    const char *colour = conclude(result, &words);
    cg_text_printf(&line, "cudaguard: ");
    cg_result_totals(result, &line);
    cg_text_printf(&line, "; %s%s%s", colour, cg_text_string(&words),
                   cg_colours_for(stderr)->reset);
    if (result->ending.status || result->account.failed) {
        cg_text_printf(&line, "; ");
        describe_ending(result, &line);
    }
    cg_text_printf(&line, "\n");
    cg_write_all(fileno(stderr), line.data, line.length);
    cg_text_free(&words);
    cg_text_free(&line);
}
