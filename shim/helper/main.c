/* The program that the library starts to explain a trace. trace/message.h says how they talk. */
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/output.h"
#include "base/shortage.h"
#include "explain/bad_value.h"
#include "explain/explain.h"
#include "explain/gather/keep.h"
#include "explain/sources.h"
#include "explain/verdict.h"
#include "reader/reader.h"
#include "reader/tidy.h"
#include "render/text.h"
#include "trace/file.h"
#include "trace/message.h"

static struct cg_channel library = {CG_HELPER_SOCKET, 0};

static cJSON *ask(const cJSON *question)
{
    return cg_message_send_json(library, question) ? cg_message_receive_json(library) : NULL;
}

static cJSON *message(const char *name)
{
    cJSON *json = cg_json_object();

    cg_json_set(json, "ask", cg_json_string(name));
    return json;
}

static bool read_memory(uint64_t address, void *to, size_t size)
{
    cJSON *question = message("read");
    struct cg_text bytes = {0};

    cg_json_set(question, "address", cg_json_hex(address));
    cg_json_set(question, "size", cg_json_unsigned(size));

    bool is_read = cg_message_send_json(library, question) && cg_message_receive(library, &bytes) &&
                   bytes.length == size;
    if (is_read)
        memcpy(to, bytes.data, size);
    cg_text_free(&bytes);
    cg_json_delete(question);
    return is_read;
}

/* The first page is for warnings, which do not concern the result of a run. */
static void add_rows(struct cg_page pages[2], const cJSON *task, const cJSON *trace)
{
    const char *location = cg_json_text(task, "location");
    double event = cg_json_number(task, "event", -2);

    CG_JSON_EACH (index, cg_json_get(task, "findings")) {
        const cJSON *finding =
            cg_json_at(cg_json_get(trace, "findings"), (uint64_t)index->valuedouble);
        bool is_error = cg_json_is(finding, "severity", "error");

        cg_verdict_of_finding(&pages[is_error], finding, CG_PRODUCT_LABEL,
                              is_error ? location : NULL);
    }
    if (event > -2)
        cg_verdict(&pages[1], trace,
                   event < 0 ? trace
                             : cg_json_at(cg_json_get(trace, "later_faults"), (uint64_t)event),
                   location);
}

/* The rows are made twice: the first time only shows which lines of source they quote. */
static void add_quoting_rows(struct cg_page pages[2], const cJSON *task, const cJSON *trace)
{
    add_rows(pages, task, trace);
    for (int i = 0; i < 2; i++) {
        for (const struct cg_row *row = pages[i].first; row; row = row->next)
            cg_source_attach((cJSON *)row->frame, pages[i].folder);
        cg_page_free(&pages[i]);
    }
    add_rows(pages, task, trace);
    for (int i = 0; i < 2 && !cg_json_number(task, "source", 0); i++)
        for (const struct cg_row *row = pages[i].first; row; row = row->next)
            cg_json_remove((cJSON *)row->frame, "source");
}

static void give_up(bool is_first)
{
    (void)is_first;
    _exit(1);
}

int main(void)
{
    /* It must not keep the program's pipes and devices open. */
    syscall(CG_SYS_CLOSE_RANGE, CG_HELPER_SOCKET + 1, ~0U, 0);
    cg_shortage_set_hook(give_up);
    library.deadline = cg_now() + CG_HELPER_SECONDS * CG_SECOND;
    if (!cg_json_load())
        return 1;

    cJSON *task = cg_message_receive_json(library);
    cJSON *trace = cg_message_receive_json(library);
    if (!task && getsockname(CG_HELPER_SOCKET, &(struct sockaddr){0}, &(socklen_t){0}) != 0) {
        cg_say("this program is started by libcudaguard.so. To explain a trace, use 'cudaguard "
               "show'.");
        return 2;
    }
    if (!task || !trace)
        return 1;
    cg_stderr_distrust();

    struct cg_process process = {.ask = ask,
                                 .read = read_memory,
                                 .values_left =
                                     cg_json_number(task, "values", 0) ? CG_MOST_VALUES : 0};
    struct cg_page pages[2] = {{.folder = cg_trace_folder(trace)},
                               {.folder = cg_trace_folder(trace)}};
    struct cg_text rows = {0};
    struct cg_text verdict = {0};
    struct cg_text text = {0};
    cJSON *result = message("keep");

    cg_explain(trace, cg_json_get(task, "event") ? &process : NULL, NULL);
    if (cg_json_get(task, "event") && cg_json_is_true(task, "bundle"))
        cg_bundle_keep(&process, trace, cg_json_text(task, "path"));
    add_quoting_rows(pages, task, trace);
    if (cg_json_text(task, "path"))
        cg_trace_replace(cg_json_text(task, "path"), cg_json_print(trace, true));
    cg_page_save(&pages[1], &rows);
    cg_json_set(result, "rows", cg_json_string(rows.data));
    cg_page_as_text(&verdict, &pages[1], NULL);
    cg_json_set(result, "text", cg_json_string(verdict.data));
    cg_json_set(result, "trace", trace);
    cg_message_send_json(library, result);
    cg_page_as_text(&text, &pages[0], NULL);
    cg_page_as_text(&text, &pages[1], NULL);
    cg_stderr_write(text.data, text.length);
    cg_message_send_json(library, message("done"));
    _exit(0);
}
