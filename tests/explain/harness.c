/* shim/explain as a library for support/explain.py, which stands in for the process. */
#include <stdlib.h>

#include "explain/cause/tested.h"
#include "explain/code/names.h"
#include "explain/explain.h"
#include "explain/memory/bad_value.h"
#include "explain/verdict.h"
#include "explain/writer/writer.h"
#include "reader/reader.h"
#include "render/text.h"

#define EXPORT __attribute__((visibility("default")))

/* These point into memory that the test keeps. */
static const char *(*answer)(const char *question);

static cJSON *ask(const cJSON *question)
{
    char *text = cg_json_print(question, false);
    const char *reply = answer(text);

    cg_json_free_text(text);
    return reply ? cg_json_parse(reply, NULL) : NULL;
}

/* Adds the page as rows and as text, and prints it all. Frees both. */
static char *finish(cJSON *result, struct cg_page *page)
{
    struct cg_text rows = {0};
    struct cg_text text = {0};

    cg_page_save(page, &rows);
    cg_page_as_text(&text, page, NULL);
    cg_json_set(result, "rows", cg_json_string(cg_text_string(&rows)));
    cg_json_set(result, "text", cg_json_string(cg_text_string(&text)));

    char *printed = cg_json_print(result, false);
    cg_json_delete(result);
    cg_page_free(page);
    cg_text_free(&rows);
    cg_text_free(&text);
    return printed;
}

/* Returns the explained trace, the verdict's rows and its text, in one object. No `read`, no
 * process. */
EXPORT char *explain(const char *text, const char *(*on_question)(const char *question),
                     bool (*read)(uint64_t address, void *to, size_t size), bool withholds_values)
{
    struct cg_process process = {
        .ask = ask, .read = read, .values_left = withholds_values ? 0 : CG_MOST_VALUES};
    cJSON *trace = cg_json_load() ? cg_json_parse(text, NULL) : NULL;
    cJSON *result = cg_json_object();
    struct cg_page page = {0};

    answer = on_question;
    cg_explain(trace, read ? &process : NULL, NULL);
    cg_verdict_of_trace(&page, trace, "trace.json");
    cg_json_set(result, "trace", trace);
    return finish(result, &page);
}

/* Who wrote an element, in the same form as above. With CG_BOOL, for the tensor behind that flag.
 */
EXPORT char *find_writer(const char *guilty, const char *(*on_question)(const char *question),
                         bool (*read)(uint64_t address, void *to, size_t size), uint64_t address,
                         enum cg_element type, bool withholds_values)
{
    struct cg_process process = {
        .ask = ask, .read = read, .values_left = withholds_values ? 0 : CG_MOST_VALUES};
    cJSON *call = cg_json_load() ? cg_json_parse(guilty, NULL) : NULL;
    struct cg_bad_bytes bad = {address, type, 0};
    cJSON *result = cg_json_object();
    struct cg_page page = {.folder = "/job"};
    struct cg_tested tested;

    answer = on_question;
    cg_names_decode(cg_json_set(result, "call", call));
    if (type == CG_BOOL && cg_tested_find(&process, call, address, NULL, &tested)) {
        cJSON *json = cg_json_member(cg_json_member(result, "trace"), "tested");

        bad = (struct cg_bad_bytes){tested.address + tested.first * cg_element_size(tested.type),
                                    tested.type, 0};
        cg_json_set(json, "address", cg_json_hex(tested.address));
        cg_json_set(json, "type", cg_json_string(cg_element_name(tested.type)));
        cg_json_set(json, "count", cg_json_unsigned(tested.count));
        cg_json_set(json, "row_length", cg_json_unsigned(tested.row_length));
        cg_json_set(json, "first", cg_json_unsigned(tested.first));
        cg_json_set(json, "offending", cg_json_unsigned(tested.offending));
    }
    read(bad.address, &bad.bits, cg_element_size(bad.type));
    cg_writer_rows(&page, cg_json_set(cg_json_member(result, "trace"), "writer",
                                      cg_writer_find(&process, call, bad)));
    return finish(result, &page);
}
