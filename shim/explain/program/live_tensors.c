/*
 * An address says which tensor a launch was given only if that memory has not been handed out again
 * since. Other threads run while Python is asked, so that is checked afterwards too.
 */
#include "explain/program/live_tensors.h"

#include "explain/cause/address.h"
#include "explain/code/user_line.h"
#include "explain/describe/blamed.h"
#include "explain/describe/buffer_row.h"
#include "explain/describe/tensor.h"

#define MOST_WORKS 4

struct look {
    struct cg_process *process;
    cJSON *call;
    bool is_running; /* its thread has not come back from the launch */
    const cJSON *tensors;
};

/* An allocation may be a pool that reports no blocks. A new array there shows by being used. */
enum keeping { REUSED, USED_ALLOCATION, UNUSED_ALLOCATION, BLOCK };

/* What has held the address ever since `work` was enqueued or captured. */
static enum keeping keeping_of(const struct look *look, uint64_t address, const cJSON *work)
{
    cJSON *question = cg_json_object();

    cg_json_set(question, "address", cg_json_hex(address));
    cg_json_set(question, "seq", cg_json_unsigned(cg_json_word(cg_maker_of(work), "seq")));

    cJSON *answer = cg_process_ask(look->process, "kept", question);
    enum keeping keeping = cg_json_is(answer, "kept", "block") ? BLOCK
                           : !cg_json_get(answer, "kept")      ? REUSED
                           : cg_json_get(answer, "used")       ? USED_ALLOCATION
                                                               : UNUSED_ALLOCATION;
    cg_json_delete(answer);
    return keeping;
}

/* The more, the better it stands for what lies at the address. 0 if it is not there. */
static int merit_of(const cJSON *tensor, uint64_t address, const cJSON *value)
{
    bool is_named = cg_json_get(tensor, "name");

    if (!cg_tensor_spans(tensor, address))
        return 0;
    if (!value)
        return 1 + 2 * (cg_json_word(tensor, "address") == address) + is_named;

    cJSON *index = cg_tensor_index(tensor, address);
    const char *type = cg_json_text(value, "type");
    bool holds = index && (!type || cg_json_is(tensor, "dtype", type));
    cg_json_delete(index);
    return holds ? 1 + 2 * is_named + (cg_tensor_count(tensor) == cg_json_number(value, "total", 0))
                 : 0;
}

/* For a pointer, or with `value` for an element, of its `type` if it has one. The caller owns it.
 */
static cJSON *tensor_at(const struct look *look, uint64_t address, const cJSON *work,
                        const cJSON *value)
{
    const cJSON *best = NULL;

    CG_JSON_EACH (tensor, look->tensors)
        if (merit_of(tensor, address, value) > merit_of(best, address, value))
            best = tensor;

    enum keeping keeping = best ? keeping_of(look, cg_json_word(best, "address"), work) : REUSED;
    bool is_sure = keeping == BLOCK || (work == look->call && look->is_running);
    if (keeping == REUSED || (keeping == USED_ALLOCATION && !is_sure))
        return NULL;

    cJSON *copy = cg_json_copy(best);
    cg_json_flag(copy, "inferred", !is_sure);
    return copy;
}

static void name_value(const struct look *look, cJSON *value)
{
    cJSON *items = cg_json_get(value, "items");
    cJSON *tensor = cg_json_set(
        value, "tensor",
        tensor_at(look, cg_json_word(cg_json_first(items), "address"), look->call, value));

    CG_JSON_EACH (item, tensor ? items : NULL)
        cg_json_set(item, "index", cg_tensor_index(tensor, cg_json_word(item, "address")));
}

static void name_step(const struct look *look, cJSON *step)
{
    uint64_t address = cg_json_word(step, "address");
    cJSON *tensor =
        cg_json_set(step, "tensor", tensor_at(look, address, cg_json_get(step, "call"), step));

    cg_json_set(step, "index", cg_tensor_index(tensor, address));
}

static bool is_result_of(const cJSON *buffer, const cJSON *call)
{
    const cJSON *made = cg_json_first(cg_json_get(cg_buffer_owner(buffer), "python_stack"));
    const cJSON *launched = cg_json_first(cg_json_get(cg_maker_of(call), "python_stack"));

    return made && cg_json_is(made, "file", cg_json_words(launched, "file")) &&
           cg_json_word(made, "line") == cg_json_word(launched, "line");
}

/* What the value was an index into: the only input with a dimension as long as the bound. */
static void name_table(const cJSON *call, cJSON *value)
{
    const cJSON *first = cg_json_first(cg_json_get(value, "items"));
    const cJSON *table = NULL;

    CG_JSON_EACH (buffer, cg_telling_buffers(call)) {
        const cJSON *tensor = cg_json_get(buffer, "tensor");

        if (cg_tensor_dimension_of_size(tensor, cg_json_word(value, "bound")) < 0 ||
            cg_tensor_spans(tensor, cg_json_word(first, "address")) || is_result_of(buffer, call))
            continue;
        if (table && cg_json_word(table, "address") != cg_json_word(buffer, "address"))
            return;
        table = table ? table : buffer;
    }
    if (table)
        cg_argument_set(cg_json_member(value, "table"), table);
}

static void add_address(cJSON *list, const struct look *look, uint64_t address, const cJSON *work)
{
    if (address && keeping_of(look, address, work) != REUSED)
        cg_json_push(list, cg_json_hex(address));
}

static cJSON *work_json(const struct look *look, const cJSON *work)
{
    const cJSON *maker = cg_maker_of(work);
    const cJSON *holder = cg_is_told_by_forward(maker) ? cg_forward_of(maker) : maker;
    cJSON *json = cg_json_object();
    cJSON *addresses = cg_json_list(json, "addresses");

    cg_json_set(json, "stack", cg_json_copy(cg_json_get(holder, "python_stack")));
    if (holder == look->call && look->is_running)
        cg_json_set(json, "thread", cg_json_unsigned(cg_json_word(work, "thread")));
    CG_JSON_EACH (buffer,
                  work == look->call ? cg_telling_buffers(work) : cg_json_get(work, "given"))
        add_address(addresses, look, cg_json_word(buffer, "address"), work);
    return json;
}

/* The blamed call, the writer of its bad value, and the work that the value first came from. */
static int list_works(cJSON *works[MOST_WORKS], cJSON *call, const cJSON *writer)
{
    const cJSON *trail = cg_json_get(writer, "trail");
    const cJSON *steps[] = {writer, cg_json_at(trail, (uint64_t)cg_json_length(trail) - 1)};
    int count = 0;

    works[count++] = call;
    for (size_t i = 0; i < CG_COUNT(steps); i++)
        if (cg_json_get(steps[i], "call"))
            works[count++] = cg_json_get(steps[i], "call");
    return count;
}

static cJSON *ask_python(const struct look *look, cJSON **works, int count, const cJSON *cause)
{
    const cJSON *item = cg_json_first(cg_json_get(cg_json_get(cause, "value"), "items"));
    cJSON *question = cg_json_object();
    cJSON *elements = cg_json_list(question, "elements");

    for (int i = 0; i < count; i++)
        cg_json_push(cg_json_list(question, "works"), work_json(look, works[i]));
    cg_json_push(elements, cg_json_string(cg_json_text(item, "address")));
    CG_JSON_EACH (step, cg_json_get(cg_json_get(cause, "writer"), "trail"))
        cg_json_push(elements, cg_json_string(cg_json_text(step, "address")));
    return cg_process_ask(look->process, "tensors", question);
}

/* Even in record mode a launch may meet an earlier error, but then it is not the one blamed. */
static bool is_still_running(const cJSON *call, const cJSON *error)
{
    return !cg_json_get(call, "status") ||
           cg_json_word(cg_json_get(error, "noticed_by"), "seq") == cg_json_word(call, "seq");
}

void cg_live_tensors_explain(cJSON *event, struct cg_process *process)
{
    cJSON *culprit = cg_json_get(event, "culprit");
    cJSON *cause = cg_json_get(culprit, "cause");
    cJSON *call = cg_json_first(cg_json_get(culprit, "calls"));
    struct look look = {process, call, is_still_running(call, cg_json_get(event, "error")), NULL};
    cJSON *works[MOST_WORKS];

    /* A hang may pass, and reading a frame's variables can keep their tensors alive for longer. */
    if (!process || !call || cg_json_is(event, "reason", "hang"))
        return;

    int count = list_works(works, call, cg_json_get(cause, "writer"));
    cJSON *answer = ask_python(&look, works, count, cause);
    look.tensors = cg_json_get(answer, "tensors");
    for (int i = 0; i < count; i++) {
        const cJSON *module = cg_json_at(cg_json_get(answer, "modules"), (uint64_t)i);

        if (cg_json_get(module, "path"))
            cg_json_set(works[i], "module", cg_json_copy(module));
    }
    CG_JSON_EACH (buffer, cg_telling_buffers(call))
        cg_json_set(buffer, "tensor",
                    tensor_at(&look, cg_json_word(buffer, "address"), call, NULL));
    name_value(&look, cg_json_get(cause, "value"));
    name_table(call, cg_json_get(cause, "value"));
    CG_JSON_EACH (step, cg_json_get(cg_json_get(cause, "writer"), "trail"))
        name_step(&look, step);
    cg_json_set(culprit, "unnamed", cg_json_string(cg_json_text(answer, "problem")));
    cg_json_delete(answer);
}
