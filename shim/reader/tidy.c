#include "reader/tidy.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

#define LONGEST_STRING 8192
#define LONGEST_LIST 8192
#define LARGEST_NUMBER 1e19
#define MOST_COPIED_BYTES (64 << 20)
/* File servers keep their own time, and some file systems round it. */
#define FILE_CLOCK_SLACK 5

struct table {
    cJSON **items;
    size_t count;
};

static bool is_named(const cJSON *item, const char *name)
{
    return item->string && strcmp(item->string, name) == 0;
}

static void cut_after(cJSON *list, cJSON *last)
{
    cg_json_delete(last->next);
    last->next = NULL;
    if (list->child->prev)
        list->child->prev = last;
}

static void tidy(cJSON *item, bool is_argument)
{
    bool may_be_long =
        is_named(item, "recent_calls") || is_named(item, "stacks") || is_named(item, "frames");
    size_t count = 0;

    is_argument |= is_named(item, "args") || is_named(item, "params");
    if (item->valuestring && strlen(item->valuestring) > LONGEST_STRING)
        memcpy(item->valuestring + LONGEST_STRING - 3, "...", 4);
    if (!is_argument)
        item->valuedouble = CG_MAX(CG_MIN(item->valuedouble, LARGEST_NUMBER), -LARGEST_NUMBER);
    if (!is_argument && item->string && (item->type & cJSON_NULL))
        item->string[0] = '\0';
    CG_JSON_EACH (child, item) {
        tidy(child, is_argument);
        if (++count == LONGEST_LIST && !may_be_long)
            cut_after(item, child);
    }
}

void cg_tidy_values(cJSON *trace)
{
    tidy(trace, false);
}

static struct table table_of(const cJSON *list)
{
    struct table table = {calloc((size_t)cg_json_length(list) + 1, sizeof *table.items), 0};

    CG_JSON_EACH (item, table.items ? list : NULL)
        table.items[table.count++] = item;
    return table;
}

static cJSON *look_up(struct table table, const cJSON *index)
{
    if (!index || !(index->type & cJSON_Number) || index->valuedouble < 0 ||
        index->valuedouble >= (double)table.count)
        return NULL;
    return table.items[(size_t)index->valuedouble];
}

static cJSON *copy_frame(const cJSON *frame, size_t *copied)
{
    static const char *const keys[] = {"module", "offset", "file", "function", "qualified"};
    static const char *const numbers[] = {"module_id", "line", "column", "end_column"};
    cJSON *copy = cg_json_object();

    for (size_t i = 0; i < CG_COUNT(keys); i++) {
        const char *text = cg_json_text(frame, keys[i]);

        cg_json_set(copy, keys[i], cg_json_string(text));
        *copied += sizeof *copy + (text ? strlen(text) : 0);
    }
    for (size_t i = 0; i < CG_COUNT(numbers); i++)
        if (cg_json_get(frame, numbers[i]))
            cg_json_set(copy, numbers[i], cg_json_double(cg_json_number(frame, numbers[i], 0)));
    cg_json_flag(copy, "own", cg_json_is_true(frame, "own"));
    return copy;
}

/* Only the stack that holds the user's line. */
static void copy_stack(cJSON *to, const cJSON *holder, struct table stacks, struct table frames,
                       size_t *copied)
{
    const cJSON *python = look_up(stacks, cg_json_get(holder, "python_stack_ref"));
    const cJSON *shared =
        python ? python : look_up(stacks, cg_json_get(holder, "native_stack_ref"));

    if (!shared)
        return;

    cJSON *stack = cg_json_set(to, python ? "python_stack" : "native_stack", cg_json_array());
    for (const cJSON *index = shared->child; index && *copied < MOST_COPIED_BYTES;
         index = index->next)
        cg_json_push(stack, copy_frame(look_up(frames, index), copied));
}

void cg_tidy_stack_references(cJSON *trace)
{
    struct table calls = table_of(cg_json_get(trace, "recent_calls"));
    struct table stacks = table_of(cg_json_get(trace, "stacks"));
    struct table frames = table_of(cg_json_get(trace, "frames"));
    size_t copied = 0;

    /* Newest first. */
    for (size_t i = calls.count; i-- > 0;) {
        cJSON *holders[] = {calls.items[i], cg_json_get(calls.items[i], "origin"),
                            cg_json_get(calls.items[i], "backward")};

        for (size_t j = 0; j < CG_COUNT(holders); j++)
            copy_stack(holders[j], holders[j], stacks, frames, &copied);
    }
    free(calls.items);
    free(stacks.items);
    free(frames.items);
}

void cg_tidy_copy_stack(cJSON *to, const cJSON *holder, const cJSON *tables)
{
    struct table stacks = table_of(cg_json_get(tables, "stacks"));
    struct table frames = table_of(cg_json_get(tables, "frames"));

    copy_stack(to, holder, stacks, frames, &(size_t){0});
    free(stacks.items);
    free(frames.items);
}

void cg_visit_stack_holders(cJSON *item, void (*visit)(cJSON *holder, void *context), void *context)
{
    if (cg_json_get(item, "python_stack") || cg_json_get(item, "native_stack"))
        visit(item, context);
    CG_JSON_EACH (child, item)
        cg_visit_stack_holders(child, visit, context);
}

const char *cg_trace_folder(const cJSON *trace)
{
    return cg_json_text(cg_json_get(trace, "process"), "directory");
}

double cg_trace_time(const cJSON *trace)
{
    const char *text = cg_json_text(cg_json_get(trace, "process"), "time");
    struct tm parts = {0};
    char *rest = text ? strptime(text, "%Y-%m-%d", &parts) : NULL;

    if (!rest || !*rest || !(rest = strptime(rest + 1, "%H:%M:%S", &parts)))
        return 0;

    double fraction = *rest == '.' ? strtod(rest, &rest) : 0;
    /* PowerShell rewrites dates in the local zone. */
    struct tm zone = {0};
    strptime(rest, "%z", &zone);
    return (double)(timegm(&parts) - zone.tm_gmtoff) + CG_MIN(fraction, 1);
}

void cg_time_describe(struct cg_text *text, double seconds)
{
    time_t whole = (time_t)seconds;
    struct tm parts;
    char date[64];

    if (seconds && gmtime_r(&whole, &parts) && strftime(date, sizeof date, "%F %T", &parts))
        cg_text_printf(text, "%s UTC", date);
    else
        cg_text_printf(text, "an unknown time");
}

bool cg_trace_outlives(const cJSON *trace, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (double)status.st_mtime <= cg_trace_time(trace) + FILE_CLOCK_SLACK;
}

bool cg_trace_is_from_this_host(const cJSON *trace)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    return cg_json_is(cg_json_get(trace, "process"), "host", host);
}
