#include "explain/memory/process.h"

#include "explain/code/names.h"
#include "trace/message.h"

cJSON *cg_process_ask(struct cg_process *process, const char *name, cJSON *arguments)
{
    cg_json_set(arguments, "ask", cg_json_string(name));
    cg_json_flag(arguments, "may_go_on", process && process->may_go_on);

    cJSON *answer = process ? process->ask(arguments) : NULL;
    cg_json_delete(arguments);
    cg_names_decode(answer);
    return answer;
}

static bool is_in_time(struct cg_process *process)
{
    if (!process->reading_deadline)
        process->reading_deadline = cg_now() + CG_READING_SECONDS * CG_SECOND;
    process->ran_out_of_time |= cg_now() > process->reading_deadline;
    return !process->ran_out_of_time;
}

bool cg_process_has_time(struct cg_process *process)
{
    return process && (process->steps++ % 1024 ? !process->ran_out_of_time : is_in_time(process));
}

bool cg_process_read(struct cg_process *process, uint64_t address, void *to, size_t size)
{
    for (size_t at = 0; at < size; at += CG_LARGEST_READ)
        if (!process || !is_in_time(process) ||
            !process->read(address + at, (char *)to + at, CG_MIN(size - at, CG_LARGEST_READ)))
            return false;
    return true;
}
