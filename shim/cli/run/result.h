/* What a run came to: its exit status, and the words for it. */
#ifndef CG_CLI_RUN_RESULT_H
#define CG_CLI_RUN_RESULT_H

#include "base/exit_status.h"
#include "base/text.h"
#include "cli/run/child.h"
#include "cli/run/folder.h"
#include "cli/run/request.h"
#include "explain/describe/rows.h"

struct cg_result {
    const struct cg_request *request;
    struct cg_ending ending;
    struct cg_account account;
    double seconds;
    struct cg_text out_of_memory; /* the verdict on that, if the command failed */
};

int cg_result_status(const struct cg_result *result);

/* Appends why the run failed or proves nothing, apart from faults. False if there is no reason. */
bool cg_result_problem(const struct cg_result *result, struct cg_text *text);

/* Whether there is more to say of it than the command's status. */
bool cg_result_is_remarkable(const struct cg_result *result);

/* Appends "guarded 2 processes, 10 launches, 4 calls checked". */
void cg_result_totals(const struct cg_result *result, struct cg_text *text);

/* "sticky error", "error finding", "possible hang" or "no fault". */
const char *cg_outcome_name(enum cg_outcome outcome);

/* Adds the rows that a process kept in its log. */
void cg_result_load_verdicts(struct cg_page *page, const char *saved);

/* Repeats the verdicts and lists the traces on stderr, and ends with the closing line. */
void cg_result_print(const struct cg_result *result);

#endif
