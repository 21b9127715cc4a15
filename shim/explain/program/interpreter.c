#include "explain/program/interpreter.h"

void cg_packages_explain(cJSON *trace, struct cg_process *process)
{
    cJSON *versions = cg_process_ask(process, "versions", cg_json_object());

    if (cg_json_first(versions) && !cg_json_get(versions, "problem"))
        cg_json_set(cg_json_member(trace, "process"), "packages", versions);
    else
        cg_json_delete(versions);
}
