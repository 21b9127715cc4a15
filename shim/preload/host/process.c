#include "preload/host/process.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char __start_cg_process_state[] __attribute__((weak, visibility("hidden")));
extern char __stop_cg_process_state[] __attribute__((weak, visibility("hidden")));

_Atomic enum cg_phase cg_phase;
static unsigned epoch;
static CG_THREAD_STATE int thread_id;

int cg_thread_id(void)
{
    if (!thread_id)
        thread_id = (int)syscall(SYS_gettid);
    return thread_id;
}

void cg_process_forget(void)
{
    size_t size = (size_t)__stop_cg_process_state - (size_t)__start_cg_process_state;

    if (size)
        memset(__start_cg_process_state, 0, size);
    thread_id = 0;
    epoch++;
}

unsigned cg_process_epoch(void)
{
    return epoch;
}
