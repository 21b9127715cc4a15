#include "preload/report/call_json.h"

#include <stdlib.h>
#include <string.h>

#include "base/loaded.h"
#include "preload/frameworks/pytorch/pytorch.h"
#include "preload/report/args_json.h"
#include "preload/report/kernel_json.h"
#include "preload/report/memory_json.h"
#include "trace/secrets.h"

static void push_names(cJSON *list, const struct cg_record *call)
{
    if (!call)
        return;
    push_names(list, call->enclosing);
    cg_json_push(list, cg_json_string(call->function->name));
}

static void set_status(cJSON *json, const struct cg_record *call)
{
    int status = call->status;
    const char *name = cg_status_name(call->function, status);

    if (status != CG_NOT_RETURNED && call->function->status_type)
        cg_json_set(json, "status", name ? cg_json_string(name) : cg_json_signed(status));
}

static void set_label(const char *name, const char *value, void *call)
{
    struct cg_text key = {0};
    struct cg_text masked = {0};

    cg_text_utf8(&key, name);
    cg_secrets_mask_label(&masked, name, value);
    cg_json_set(cg_json_member(call, "labels"), cg_text_string(&key),
                cg_json_string(cg_text_string(&masked)));
    cg_text_free(&key);
    cg_text_free(&masked);
}

static cJSON *basic_json(const struct cg_record *call, bool is_full)
{
    const struct cg_launch *launch = call->launch;
    cJSON *json = cg_json_object();

    cg_json_set(json, "seq", cg_json_unsigned(call->seq));
    cg_json_set(json, "api", cg_json_string(call->function->name));
    push_names(cg_json_set(json, "inside", cg_json_array()), call->enclosing);
    if (launch)
        cg_json_set(json, "kernel", cg_kernel_json(launch, is_full));
    cg_json_set(json, "args", cg_args_json(call, is_full));
    set_status(json, call);
    cg_json_set(json, "thread", cg_json_signed(call->thread));
    if (call->stream)
        cg_json_set(json, "stream", cg_json_hex(call->stream));
    if (call->device != CG_NO_DEVICE)
        cg_json_set(json, "device", cg_json_signed(call->device));
    if (call->time)
        cg_json_set(json, "time_us", cg_json_signed(call->time / 1000));
    cg_labels_visit(call->labels, set_label, json);
    cg_json_flag(json, "captured", call->is_captured);
    cg_json_flag(json, "unverified", call->is_overdue);
    return json;
}

static void set_python_stack(cJSON *json, cg_stack_id stack, struct cg_stack_table *table)
{
    struct cg_stacks stacks = {.python = stack};

    if (table)
        cg_stacks_set_refs(json, stacks, table);
    else
        cg_stacks_set(json, stacks);
}

void cg_backward_set(cJSON *json, const struct cg_backward *step, struct cg_stack_table *table)
{
    cJSON *backward = cg_json_set(json, "backward", cg_json_object());
    char *name = cg_autograd_node_name(step->node_class);
    cg_json_set(backward, "node", cg_json_string(name));
    free(name);
    set_python_stack(backward, step->caller, table);

    cJSON *origin = cg_json_object();
    cg_json_set(origin, "kind", cg_json_string("forward"));
    set_python_stack(origin, step->forward, table);
    if (cg_json_length(origin) > 1)
        cg_json_set(json, "origin", origin);
    else
        cg_json_delete(origin);
}

static void set_backward(cJSON *json, const struct cg_record *call, struct cg_stack_table *table)
{
    if (cg_record_backward(call))
        cg_backward_set(json, cg_record_backward(call), table);
}

cJSON *cg_call_json_brief(const struct cg_record *call, struct cg_stack_table *table)
{
    cJSON *json = basic_json(call, false);

    cg_stacks_set_refs(json, call->stacks, table);
    set_backward(json, call, table);
    return json;
}

/* Outermost first. */
static void add_enclosing(cJSON *inner, const struct cg_record *call, bool is_full)
{
    if (!call)
        return;
    add_enclosing(inner, call->enclosing, is_full);

    cJSON *json = cg_json_push(cg_json_list(inner, "enclosing"), basic_json(call, is_full));
    /* The runtime's pointers are the driver call's own, or lead to its argument list. */
    if (is_full && call->function->api != CG_API_RUNTIME)
        cg_json_set(json, "buffers", cg_buffers_json(call, NULL));
}

/* The first module on the stack after the driver and the shared runtime. */
static const char *launching_module(const cJSON *call)
{
    CG_JSON_EACH (frame, cg_json_get(call, "native_stack")) {
        const char *module = cg_json_text(frame, "module");

        if (module && strncmp(cg_file_name(module), "libcuda.", 8) != 0 &&
            strncmp(cg_file_name(module), "libcudart", 9) != 0)
            return module;
    }
    return NULL;
}

static cJSON *placed_json(const struct cg_record *call, bool is_full)
{
    cJSON *json = basic_json(call, is_full);

    cg_stacks_set(json, call->stacks);
    set_backward(json, call, NULL);
    cg_json_set(cg_json_get(json, "kernel"), "module", cg_json_string(launching_module(json)));
    add_enclosing(json, call->enclosing, is_full);
    return json;
}

cJSON *cg_call_json(const struct cg_record *call)
{
    return placed_json(call, false);
}

cJSON *cg_origin_json(const struct cg_record *origin)
{
    cJSON *json = cg_json_object();

    cg_json_set(json, "kind", cg_json_string("capture"));
    cg_json_set(json, "seq", cg_json_unsigned(origin->seq));
    cg_json_set(json, "api", cg_json_string(origin->function->name));
    push_names(cg_json_set(json, "inside", cg_json_array()), origin->enclosing);
    cg_json_set(json, "args", cg_args_json(origin, true));
    cg_stacks_set(json, origin->stacks);
    set_backward(json, origin, NULL);
    add_enclosing(json, origin->enclosing, true);
    return json;
}

cJSON *cg_call_json_full(const struct cg_record *call, const struct cg_node *node)
{
    cJSON *json = placed_json(call, true);

    if (node) {
        cJSON *origin =
            node->origin ? cg_json_set(json, "origin", cg_origin_json(node->origin)) : NULL;
        cJSON *kernel = node->launch ? cg_kernel_json(node->launch, true) : NULL;

        cg_json_set(kernel, "module", cg_json_string(launching_module(origin)));
        cg_json_set(json, "kernel", kernel);
        cg_json_set(json, "node_type", cg_json_string(cg_enum_name("CUgraphNodeType", node->type)));
    }
    cg_json_set(json, "buffers", cg_buffers_json(call, node));
    return json;
}

static void set_main_stack(cJSON *json, const struct cg_record *call)
{
    struct cg_stacks stacks = call->stacks;
    bool has_forward = cg_record_backward(call) && call->backward.forward;

    if (stacks.python || has_forward)
        stacks.native = 0;
    cg_stacks_set(json, stacks);
    set_backward(json, call, NULL);
}

cJSON *cg_call_json_lean(const struct cg_record *call, const struct cg_node *node)
{
    cJSON *json = basic_json(call, false);

    if (node && node->launch)
        cg_json_set(json, "kernel", cg_kernel_json(node->launch, false));
    if (node && node->origin) {
        cJSON *origin = cg_json_set(json, "origin", cg_json_object());

        cg_json_set(origin, "kind", cg_json_string("capture"));
        set_main_stack(origin, node->origin);
    } else {
        set_main_stack(json, call);
    }
    return json;
}

void cg_call_json_returned(cJSON *call, const struct cg_record *returned)
{
    if (cg_json_number(call, "seq", 0) == (double)returned->seq)
        set_status(call, returned);
    CG_JSON_EACH (outer, cg_json_get(call, "enclosing"))
        cg_call_json_returned(outer, returned);
}
