#include <string.h>

#include "base/util.h"
#include "explain/code/kernel_name.h"
#include "explain/code/user_line.h"
#include "explain/describe/page.h"
#include "explain/describe/tensor.h"
#include "explain/writer/use.h"
#include "explain/writer/writer.h"

#define NAME_LIMIT 60

/* PyTorch's template arguments say little, and the quoted line says the rest. */
static void append_kernel(struct cg_page *page, const char *name)
{
    if (strstr(name, "at::native::") && strstr(name, "elementwise_"))
        cg_text_printf(page->text, strstr(name, "distribution_") ? "a random draw"
                                                                 : "an elementwise operation");
    else
        cg_kernel_name_bare(page->text, name);
}

static void append_work(struct cg_page *page, const cJSON *call, const char *action)
{
    static const char *const libraries[] = {"cublas", "cudnn"};
    const cJSON *outermost = cg_json_first(cg_json_get(cg_maker_of(call), "inside"));
    const char *function = outermost ? outermost->valuestring : NULL;
    const char *name = cg_json_text(cg_json_get(call, "kernel"), "name");

    if (strcmp(action, "upload") == 0)
        cg_text_printf(page->text, "a copy from the host");
    else if (strcmp(action, "copy") == 0)
        cg_text_printf(page->text, "a copy");
    else if (strcmp(action, "fill") == 0)
        cg_text_printf(page->text, name ? "a fill" : "a memset");
    else if (function && (strcasestr(function, "gemm") || strstr(function, "Matmul")))
        cg_text_printf(page->text, "a matrix product");
    else if (name && !CG_CONTAINS_ANY(function, libraries))
        append_kernel(page, name);
    else
        cg_page_outermost(page, cg_json_get(cg_maker_of(call), "api") ? cg_maker_of(call) : call);
}

static void append_place(struct cg_page *page, const cJSON *call)
{
    const char *lead = cg_capture_of(call) ? " captured at " : " at ";

    cg_page_quote(page, cg_page_where(page, lead, cg_maker_of(call)));
}

static void append_nobody(struct cg_page *page, const cJSON *step)
{
    if (cg_json_is_true(step, "as_filled")) {
        cg_text_printf(page->text, "nothing: it was never written after it was allocated");
        append_place(page, cg_json_get(step, "allocation"));
    } else if (cg_json_is(step, "finding", "unwritten")) {
        cg_text_printf(page->text, "nothing that was seen, since it was allocated");
        append_place(page, cg_json_get(step, "allocation"));
    } else if (cg_json_is(step, "finding", "stray")) {
        cg_text_printf(page->text,
                       "unseen work, such as an overrun: another value had been put there");
        append_place(page, cg_json_get(step, "call"));
    } else if (cg_json_is(step, "finding", "shared")) {
        cg_text_printf(page->text,
                       "no GPU work of this process; the host or another process can write there");
    } else {
        cg_text_printf(page->text, "unknown: some earlier work is no longer on record");
    }
}

static void add_step(struct cg_page *page, const char *label, const cJSON *step, bool is_inferred,
                     const char *remark)
{
    const cJSON *passed_to = cg_json_get(step, "passed_to");
    const cJSON *tensor = cg_json_get(step, "tensor");
    const char *module = cg_json_text(cg_json_get(cg_json_get(step, "call"), "module"), "path");

    if (cg_json_is_true(step, "as_filled")) {
        cg_page_row(page, label);
        append_nobody(page, step);
        if (passed_to) {
            cg_page_row(page, "passed to");
            append_work(page, passed_to, "");
            cg_text_printf(page->text, ", which left that element alone,");
            append_place(page, passed_to);
        }
        return;
    }
    if (passed_to) {
        cg_page_row(page, strcmp(label, "written by") ? label : "passed to");
        if (strcmp(label, "written by") != 0)
            cg_text_printf(page->text, "a buffer last passed to ");
        append_work(page, passed_to, "");
        append_place(page, passed_to);
        label = "before that";
    }
    if (cg_json_is(step, "finding", "passed"))
        return;
    cg_page_row(page, label);
    if (!cg_json_is(step, "finding", "written")) {
        append_nobody(page, step);
        return;
    }
    cg_text_printf(page->text, "%s%s", is_inferred ? "probably " : "",
                   passed_to ? "written by " : "");
    append_work(page, cg_json_get(step, "call"), cg_json_words(step, "action"));
    /* The model as a whole says no more than the line does. */
    if (module && strpbrk(module, ".[")) {
        cg_text_printf(page->text, " in ");
        cg_page_name(page, module);
    }
    /* Its type may be why it overflowed, and its name may tell the layer. */
    if (cg_json_get(step, "holds") && tensor) {
        cg_text_printf(page->text, " into ");
        cg_page_tensor(page, tensor);
    }
    cg_text_printf(page->text, "%s", remark);
    append_place(page, cg_json_get(step, "call"));
}

static void describe_end(struct cg_text *remark, const cJSON *writer, const cJSON *last)
{
    const char *holds = cg_json_is(last, "holds", "nan") ? "NaN" : "infinity";

    if (cg_json_is(writer, "end", "other-type")) {
        cg_text_printf(remark, " of ");
        cg_text_printable(remark, cg_json_words(last, "type"), NAME_LIMIT);
        cg_text_printf(remark, " values");
    } else if (cg_json_is(writer, "end", "made") && cg_json_get(last, "holds")) {
        cg_text_printf(remark,
                       cg_json_is(last, "action", "fill") ? " with %s"
                                                          : ", which made %s from finite inputs,",
                       holds);
    }
}

static void add_end(struct cg_page *page, const cJSON *writer)
{
    static const struct {
        const char *end;
        const char *words;
    } ends[] = {
        {"overwritten", "there: its input has since been overwritten or handed out again"},
        {"unreadable", "there: its input could not be read"},
        {"untold", "there: not all of its input could be searched"},
        {"limit", "there, at the most steps that are followed"},
    };

    for (size_t i = 0; i < CG_COUNT(ends); i++)
        if (cg_json_is(writer, "end", ends[i].end))
            cg_page_prose(page, "trail ends", ends[i].words);
}

/* As when one line makes the values and then adds to them. */
static bool repeats_line(const cJSON *step, const cJSON *writer)
{
    const cJSON *frame =
        cg_json_first(cg_json_get(cg_maker_of(cg_json_get(step, "call")), "python_stack"));
    const cJSON *other =
        cg_json_first(cg_json_get(cg_maker_of(cg_json_get(writer, "call")), "python_stack"));

    return frame && other && cg_are_same_lines(frame, other) &&
           cg_json_is(step, "action", cg_json_words(writer, "action")) &&
           !cg_json_get(step, "passed_to") && !cg_json_get(step, "holds");
}

void cg_writer_rows(struct cg_page *page, const cJSON *writer)
{
    const cJSON *last = writer;
    bool is_inferred = cg_json_is_true(writer, "inferred");
    struct cg_text remark = {0};

    if (!writer)
        return;
    CG_JSON_EACH (step, cg_json_get(writer, "trail")) {
        is_inferred |= cg_json_is_true(step, "inferred");
        last = step;
    }
    describe_end(&remark, writer, last);
    if (last != writer && !remark.length && repeats_line(last, writer)) {
        last = writer;
        is_inferred = cg_json_is_true(writer, "inferred");
    }
    if (last != writer)
        add_step(page, "written by", writer, cg_json_is_true(writer, "inferred"), "");
    add_step(page, last == writer ? "written by" : "came from", last, is_inferred,
             cg_text_string(&remark));
    add_end(page, writer);
    cg_text_free(&remark);
}

void cg_write_rows(struct cg_page *page, const cJSON *writer, const cJSON *step)
{
    bool is_earliest = step == writer ? !cg_json_get(writer, "trail") : !step->next;
    struct cg_text remark = {0};

    if (is_earliest)
        describe_end(&remark, writer, step);
    add_step(page, "written by", step, cg_json_is_true(step, "inferred"), cg_text_string(&remark));
    if (is_earliest)
        add_end(page, writer);
    cg_text_free(&remark);
}
