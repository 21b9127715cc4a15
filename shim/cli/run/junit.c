#include "cli/run/junit.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/loaded.h"
#include "base/output.h"
#include "render/text.h"
#include "trace/secrets.h"

#define LONGEST_NAME 200

/* XML cannot hold control characters, bad UTF-8, U+FFFE or U+FFFF, even as references. */
static void append_escaped(struct cg_text *xml, const char *line, size_t limit)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    struct cg_text printable = {0};

    cg_text_printable(&printable, line, limit);
    for (const char *at = cg_text_string(&printable); *at; at++) {
        const char *found = strchr(special, *at);

        if (found) {
            cg_text_printf(xml, "%s", entities[found - special]);
        } else if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) {
            cg_text_printf(xml, "&#xfffd;");
            at += 2;
        } else {
            cg_text_append(xml, at, 1);
        }
    }
    cg_text_free(&printable);
}

/* Returns where the next line starts. */
static const char *append_line(struct cg_text *xml, const char *text)
{
    size_t length = strcspn(text, "\n");
    char *line = strndup(text, length);

    append_escaped(xml, line ? line : "", SIZE_MAX);
    free(line);
    return text + length + (text[length] == '\n');
}

/* CI systems follow a test by its name, so it has no pid. `number` is 0 for the command itself. */
static void open_case(struct cg_text *xml, char **command, size_t number, double seconds)
{
    struct cg_text name = {0};

    for (char **word = command; *word; word++) {
        cg_text_printf(&name, "%s", word == command ? "" : " ");
        cg_secrets_mask_argument(&name, *word, word == command ? NULL : word[-1]);
    }
    cg_text_printf(xml, "    <testcase classname=\"cudaguard\" name=\"");
    append_escaped(xml, cg_text_string(&name), LONGEST_NAME);
    if (number)
        cg_text_printf(xml, " [GPU error %zu]", number);
    cg_text_printf(xml, "\" time=\"%.3f\">\n", seconds);
    cg_text_free(&name);
}

static void append_failure(struct cg_text *xml, const char *type, const char *message,
                           const char *details)
{
    cg_text_printf(xml, "      <failure type=\"%s\" message=\"", type);
    append_line(xml, message);
    cg_text_printf(xml, "\">");
    while (*details) {
        details = append_line(xml, details);
        cg_text_printf(xml, "\n");
    }
    cg_text_printf(xml, "</failure>\n");
}

static void append_process(struct cg_text *xml, const struct cg_run_log *log)
{
    const char *type = cg_outcome_name(log->outcome);
    struct cg_page page = {0};
    struct cg_text heading = {0};
    struct cg_text details = {0};

    cg_result_load_verdicts(&page, log->verdicts + log->weightiest_at);
    if (!page.first) {
        cg_page_add(&page, CG_FAILURE, "");
        cg_text_printf(page.text, "%s in process %d", type, log->pid);
        cg_page_line(&page, 0);
        cg_text_printf(page.text, "trace: %s", log->location[0] ? log->location : "not written");
    }
    cg_row_as_text(&heading, page.first, NULL);
    cg_page_as_text(&details, &page, NULL);
    append_failure(xml, type, heading.data, details.data);
    cg_text_free(&heading);
    cg_text_free(&details);
    cg_page_free(&page);
}

static void append_output(struct cg_text *xml, const struct cg_result *result)
{
    cg_text_printf(xml, "      <system-out>");
    cg_result_totals(result, xml);
    for (size_t i = 0; i < result->account.notable_count; i++) {
        const struct cg_run_log *log = &result->account.notable[i];

        cg_text_printf(xml, "\n%s in process %d; trace: ", cg_outcome_name(log->outcome), log->pid);
        append_escaped(xml, log->location[0] ? log->location : "not written", SIZE_MAX);
    }
    cg_text_printf(xml, "</system-out>\n");
}

static bool save(const char *path, const struct cg_text *xml)
{
    cg_make_folders(path, (size_t)(cg_file_name(path) - path));

    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_saved = fd >= 0 && cg_write_all(fd, xml->data, xml->length);
    if (fd >= 0 && close(fd) != 0)
        is_saved = false;
    if (!is_saved)
        cg_say("cannot write the JUnit file '%s': %s", path, strerror(errno));
    return is_saved;
}

/* `problem` is NULL if the command itself passed. */
static bool write_file(const struct cg_result *result, const char *problem)
{
    size_t failed = CG_MIN(result->account.failed, result->account.notable_count);
    char **command = result->request->command;
    struct cg_text xml = {0};

    cg_text_printf(&xml,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                   "  <testsuite name=\"cudaguard\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
                   "skipped=\"0\" time=\"%.3f\">\n",
                   failed + 1, failed + (problem != NULL), result->seconds);
    for (size_t i = 0; i < failed; i++) {
        open_case(&xml, command, i + 1, 0);
        append_process(&xml, &result->account.notable[i]);
        cg_text_printf(&xml, "    </testcase>\n");
    }
    open_case(&xml, command, 0, result->seconds);
    if (problem)
        append_failure(&xml, "command", problem,
                       result->out_of_memory.length ? result->out_of_memory.data : problem);
    append_output(&xml, result);
    cg_text_printf(&xml, "    </testcase>\n  </testsuite>\n</testsuites>\n");

    bool is_saved = save(result->request->junit, &xml);
    cg_text_free(&xml);
    return is_saved;
}

/* In "--junit ./program", the file's name was forgotten. */
static bool is_something_else(const char *path)
{
    FILE *file = fnmatch("@(*.xml|/dev/*|/proc/*)", path, FNM_EXTMATCH) ? fopen(path, "re") : NULL;
    int first = file ? getc(file) : EOF;

    if (file)
        fclose(file);
    return first != EOF && first != '<';
}

bool cg_junit_begin(const struct cg_request *request)
{
    struct stat status;

    /* A pipe or a terminal cannot take back what was written. */
    if (stat(request->junit, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return true;
    if (is_something_else(request->junit)) {
        cg_say("--junit takes the file to write, but '%s' is no XML, and is not overwritten",
               request->junit);
        return false;
    }
    return write_file(&(struct cg_result){.request = request}, "the run did not finish");
}

bool cg_junit_finish(const struct cg_result *result)
{
    struct cg_text problem = {0};
    bool has_problem = cg_result_problem(result, &problem);
    bool is_saved = write_file(result, has_problem ? cg_text_string(&problem) : NULL);

    cg_text_free(&problem);
    return is_saved;
}
