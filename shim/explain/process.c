#include "explain/process.h"

#include "explain/names.h"
#include "trace/message.h"

cJSON *cg_process_ask(struct cg_process *process, const char *name, cJSON *arguments)
{
    cg_json_set(arguments, "ask", cg_json_string(name));

    cJSON *answer = process ? process->ask(arguments) : NULL;
    cg_json_delete(arguments);
    cg_names_decode(answer);
    return answer;
}

bool cg_process_read(struct cg_process *process, uint64_t address, void *to, size_t size)
{
    if (!process)
        return false;
    if (!process->reading_deadline)
        process->reading_deadline = cg_now() + CG_READING_SECONDS * CG_SECOND;
    for (size_t at = 0; at < size; at += CG_LARGEST_READ) {
        process->ran_out_of_time |= cg_now() > process->reading_deadline;
        if (process->ran_out_of_time ||
            !process->read(address + at, (char *)to + at, CG_MIN(size - at, CG_LARGEST_READ)))
            return false;
    }
    return true;
}
