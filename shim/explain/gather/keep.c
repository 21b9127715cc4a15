#include "explain/gather/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "bundle/file.h"
#include "explain/gather/gather.h"

/* Returns the file's size, or -1 with errno set. Nothing that exists is written through. */
static off_t write_file(const struct cg_bundle *bundle, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return -1;

    off_t size = cg_bundle_write(bundle, fd) ? lseek(fd, 0, SEEK_END) : -1;
    int error = errno;
    if (close(fd) != 0 && size >= 0)
        size = -1, error = errno;
    if (size < 0)
        unlink(path);
    errno = error;
    return size;
}

static void write_beside(cJSON *json, const struct cg_bundle *bundle, const char *trace_path,
                         int later_faults)
{
    struct cg_text path = {0};
    struct cg_text problem = {0};

    cg_text_append(&path, trace_path, strlen(trace_path) - strlen(".json"));
    if (later_faults)
        cg_text_printf(&path, ".%d", later_faults + 1);
    cg_text_printf(&path, CG_BUNDLE_SUFFIX);

    off_t size = write_file(bundle, path.data);
    if (size < 0) {
        cg_text_printf(&problem, "its file could not be written: %s", strerror(errno));
        cg_json_set(json, "problem", cg_json_string(problem.data));
    } else {
        cg_json_set(json, "path", cg_json_string(path.data));
        cg_json_set(json, "size", cg_json_signed(size));
        cg_json_set(json, "unsaved_bytes", cg_json_unsigned(bundle->unsaved_bytes));
    }
    cg_text_free(&path);
    cg_text_free(&problem);
}

void cg_bundle_keep(struct cg_process *process, cJSON *trace, const char *trace_path)
{
    int later_faults = cg_json_length(cg_json_get(trace, "later_faults"));
    cJSON *event = later_faults
                       ? cg_json_at(cg_json_get(trace, "later_faults"), (uint64_t)later_faults - 1)
                       : trace;
    cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    struct cg_bundle bundle = {0};

    /* A hang's memory is still changing. */
    if (!cg_json_word(cg_json_get(event, "error"), "code"))
        return;

    cJSON *json = cg_json_member(culprit, "bundle");
    const char *problem =
        !trace_path ? "the trace has no folder"
        : cg_json_is(culprit, "doubt", "outside-error")
            ? "the error may come from outside the program"
        : !call ? "no launch is suspected"
                : cg_bundle_gather(process, trace, event, call,
                                   cg_now() + CG_KEEPING_SECONDS * CG_SECOND, &bundle);
    if (problem)
        cg_json_set(json, "problem", cg_json_string(problem));
    else
        write_beside(json, &bundle, trace_path, later_faults);
    cg_bundle_free(&bundle);
}

void cg_bundle_row(struct cg_page *page, const cJSON *event)
{
    const cJSON *culprit = cg_json_get(event, "culprit");
    const cJSON *bundle = cg_json_get(culprit, "bundle");

    if (!bundle)
        return;
    cg_page_row(page, "bundle");
    page->last->worth = CG_VITAL;
    if (!cg_json_text(bundle, "path")) {
        cg_text_printf(page->text, "none, since ");
        cg_text_printable(page->text, cg_json_words(bundle, "problem"), SIZE_MAX);
        return;
    }
    cg_text_printable(page->text, cg_json_text(bundle, "path"), SIZE_MAX);
    cg_text_printf(page->text, "  (%s",
                   cg_json_length(cg_json_get(culprit, "calls")) > 1 ? "the first candidate, "
                                                                     : "");
    cg_text_size(page->text, cg_json_number(bundle, "size", 0));
    cg_text_printf(page->text,
                   "; it holds your real data, and `cudaguard replay` runs its GPU code)");
}
