#include "replay/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/output.h"
#include "replay/order.h"

/* The loader places a new process's libraries at random, at times on the old addresses. */
#define MOST_TRIES 4
#define MOST_OUTPUT (1 << 20)
#define LARGEST_CORE (1 << 30)
#define POLL_MILLISECONDS 4
/* A process that is stuck in the driver outlasts even SIGKILL. */
#define DYING_TIME (600 * CG_MILLISECOND)
#define FIRST_SPARE_FD 10

/* The descriptors of one try; -1 for those that it does not need. */
struct files {
    int order;
    int bundle;
    int output;
    int core;
};

static size_t length_of(char *const *list)
{
    size_t count = 0;

    while (list && list[count])
        count++;
    return count;
}

/* What would guard the replay, attach a tool to it, or have it wait or write files. */
static bool is_withheld(const char *variable)
{
    static const char *const patterns[] = {
        "LD_PRELOAD=*",          "LD_AUDIT=*",      "CUDAGUARD_*",
        "_CUDAGUARD_*",          "CUDA_*COREDUMP*", "CUDA_INJECTION*",
        "NVTX_INJECTION*",       "NV_SANITIZER_*",  "CUDA_DEVICE_WAITS_ON_EXCEPTION=*",
        "CUDA_MODULE_LOADING=*", "CUDA_LOG_FILE=*",
    };

    for (size_t i = 0; i < CG_COUNT(patterns); i++)
        if (fnmatch(patterns[i], variable, 0) == 0)
            return true;
    return false;
}

static void set_environment(const struct cg_runner *runner, const struct cg_replay_request *request,
                            int core)
{
    char path[64];

    environ = NULL;
    for (char *const *each = runner->environment; each && *each; each++)
        if (request->shares_console || !is_withheld(*each))
            putenv(*each);
    /* The library may be preloaded for the whole system. */
    setenv("CUDAGUARD_MODE", "off", 1);
    if (core >= 0) {
        snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), core);
        setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
        setenv("CUDA_COREDUMP_FILE", path, 1);
    }
    for (char *const *each = request->variables; each && *each; each++)
        putenv(*each);
}

static void set_descriptors(struct files files)
{
    /* Any of them may be where another has to go. */
    int order = fcntl(files.order, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    int bundle = fcntl(files.bundle, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);

    if (files.output >= 0) {
        int output = fcntl(files.output, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);

        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
    }
    dup2(order, CG_ORDER_FD);
    dup2(bundle, CG_BUNDLE_FD);
    syscall(CG_SYS_CLOSE_RANGE, CG_BUNDLE_FD + 1, ~0U, 0);
}

static void execute(const struct cg_runner *runner, const struct cg_replay_request *request,
                    struct files files)
{
    size_t count = length_of(request->tool);
    const char *words[count + 2];

    set_environment(runner, request, files.core);
    set_descriptors(files);
    for (size_t i = 0; i < count; i++)
        words[i] = request->tool[i];
    words[count] = runner->program;
    words[count + 1] = NULL;
    execvp(words[0], (char **)words);
}

static _Noreturn void be_child(const struct cg_runner *runner,
                               const struct cg_replay_request *request, struct files files)
{
    struct cg_outcome_of_replay outcome = {CG_REPLAY_FAILED};
    sigset_t none;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A debugger needs the terminal; anything else must be easy to kill whole. */
    if (!request->shares_console)
        setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    /* A driver that does not know what to leave out would dump all of the GPU's memory. */
    if (request->wants_core)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_CORE, LARGEST_CORE});
    signal(SIGINT, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execute(runner, request, files);
    snprintf(outcome.problem, sizeof outcome.problem, "%s could not be started: %s",
             request->tool ? request->tool[0] : CG_REPLAY_PROGRAM, strerror(errno));
    _exit(pwrite(CG_ORDER_FD, &outcome, sizeof outcome, offsetof(struct cg_order, outcome)) < 0);
}

static bool write_order(int fd, const struct cg_runner *runner,
                        const struct cg_replay_request *request, bool is_alone)
{
    struct cg_order order = {.format = CG_ORDER_FORMAT,
                             .is_alone = is_alone,
                             .uses_internals = runner->uses_internals && !request->tool,
                             .wants_core = request->wants_core,
                             .deadline = runner->deadline,
                             .time_limit = request->time_limit,
                             .edit_count = request->edit_count};

    snprintf(order.gpu, sizeof order.gpu, "%s", runner->gpu ? runner->gpu : "");
    snprintf(order.image, sizeof order.image, "%s", request->image ? request->image : "");
    snprintf(order.kernel, sizeof order.kernel, "%s", request->kernel ? request->kernel : "");

    bool is_written = cg_write_all(fd, (const char *)&order, sizeof order);
    for (size_t i = 0; is_written && i < request->edit_count; i++) {
        const struct cg_edit *edit = &request->edits[i];
        struct cg_order_edit head = {edit->place, edit->size, edit->is_parameter, !edit->bytes};

        is_written = cg_write_all(fd, (const char *)&head, sizeof head) &&
                     (!edit->bytes || cg_write_all(fd, edit->bytes, edit->size));
    }
    return is_written;
}

static bool is_over(const struct cg_runner *runner, int wait_milliseconds)
{
    struct pollfd client = {runner->client ? runner->client : -1, POLLRDHUP, 0};

    return poll(&client, 1, wait_milliseconds) > 0 ||
           (runner->deadline && cg_now() >= runner->deadline);
}

/* Leaves it unreaped, so that its id still names its group. */
static bool has_ended(pid_t child, siginfo_t *ending)
{
    ending->si_pid = 0;
    return waitid(P_PID, child, ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending->si_pid;
}

static bool is_finished(int order)
{
    bool is_set = false;

    return pread(order, &is_set, sizeof is_set, offsetof(struct cg_order, is_finished)) > 0 &&
           is_set;
}

/*
 * False if its time ran out. On a busy GPU the end of a faulted context can take many seconds, so
 * `order`, unless it is -1, is watched too.
 */
static bool wait_for(pid_t child, const struct cg_runner *runner, int order, siginfo_t *ending)
{
    bool is_in_time = true;

    while (is_in_time && !has_ended(child, ending) && !is_finished(order))
        is_in_time = !is_over(runner, POLL_MILLISECONDS);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    for (int64_t end = cg_now() + DYING_TIME; !waitpid(child, NULL, WNOHANG) && cg_now() < end;)
        cg_sleep(POLL_MILLISECONDS * CG_MILLISECOND);
    return is_in_time;
}

static size_t size_of(int fd)
{
    struct stat status;

    return fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
}

static void read_output(int fd, struct cg_text *output)
{
    size_t size = CG_MIN(size_of(fd), MOST_OUTPUT);

    if (cg_text_reserve(output, size)) {
        ssize_t got = pread(fd, output->data, size, 0);

        output->length = (size_t)CG_MAX(got, 0);
        output->data[output->length] = '\0';
    }
}

CG_PRINTF(3, 4)
static void conclude(struct cg_replay *replay, enum cg_replay_end end, const char *format, ...)
{
    va_list arguments;

    replay->outcome.end = end;
    va_start(arguments, format);
    vsnprintf(replay->outcome.problem, sizeof replay->outcome.problem, format, arguments);
    va_end(arguments);
}

static void collect(pid_t child, const struct cg_runner *runner,
                    const struct cg_replay_request *request, struct files files,
                    struct cg_replay *replay)
{
    struct cg_outcome_of_replay *outcome = &replay->outcome;
    siginfo_t ending = {0};
    /* A tool has its say after the program. */
    bool must_end = request->tool || request->shares_console;
    bool is_in_time = wait_for(child, runner, must_end ? -1 : files.order, &ending);

    if (pread(files.order, outcome, sizeof *outcome, offsetof(struct cg_order, outcome)) < 0)
        *outcome = (struct cg_outcome_of_replay){CG_REPLAY_FAILED};
    outcome->problem[sizeof outcome->problem - 1] = '\0';
    read_output(files.output, &replay->output);
    /* Having written a dump, the driver may have ended the process. */
    if (size_of(files.core)) {
        conclude(replay, CG_REPLAY_FAULTED, "%s", "");
        replay->core = fcntl(files.core, F_DUPFD_CLOEXEC, 0);
    }
    if (outcome->end != CG_REPLAY_FAILED || outcome->problem[0])
        return;
    if (!is_in_time)
        conclude(replay, CG_REPLAY_TIMED_OUT, "time ran out");
    else if (request->tool)
        conclude(replay, CG_REPLAY_FAILED, "%s ended before the launch did", request->tool[0]);
    else if (ending.si_code == CLD_EXITED)
        conclude(replay, CG_REPLAY_FAILED, "the replay ended early, with status %d",
                 ending.si_status);
    else
        conclude(replay, CG_REPLAY_FAILED, "the replay was killed by signal %d (%s)",
                 ending.si_status, strsignal(ending.si_status));
}

static void try_once(const struct cg_runner *runner, const struct cg_replay_request *request,
                     struct cg_replay *replay)
{
    struct files files = {
        .order = memfd_create("cudaguard-order", MFD_CLOEXEC),
        .bundle = request->bundle,
        .output = request->shares_console ? -1 : memfd_create("cudaguard-output", MFD_CLOEXEC),
        .core = request->wants_core ? memfd_create("cudaguard-core", MFD_CLOEXEC) : -1,
    };
    bool is_ready = (request->shares_console || files.output >= 0) &&
                    (!request->wants_core || files.core >= 0) && files.order >= 0 &&
                    write_order(files.order, runner, request, false);
    pid_t child = is_ready ? fork() : -1;

    if (child == 0)
        be_child(runner, request, files);
    if (child > 0)
        collect(child, runner, request, files, replay);
    else
        conclude(replay, CG_REPLAY_FAILED, CG_REPLAY_PROGRAM " could not be started: %s",
                 strerror(errno));
    close(files.order);
    close(files.output);
    close(files.core);
}

void cg_replay_run(struct cg_runner *runner, const struct cg_replay_request *request,
                   struct cg_replay *replay)
{
    int64_t start = cg_now();
    int tries = 0;

    *replay = (struct cg_replay){.core = -1};
    /* Were it ignored, the child's id could be another's by the time that it is killed. */
    signal(SIGCHLD, SIG_DFL);
    do {
        if (runner->faults_left <= 0)
            conclude(replay, CG_REPLAY_CAPPED, "enough replays have faulted");
        else if (is_over(runner, 0))
            conclude(replay, CG_REPLAY_TIMED_OUT, "time ran out");
        else
            try_once(runner, request, replay);
    } while (replay->outcome.end == CG_REPLAY_ADDRESS_TAKEN && ++tries < MOST_TRIES);
    /* One that was cut off may have faulted too. */
    runner->faults_left -= replay->outcome.was_launched && replay->outcome.end != CG_REPLAY_PASSED;
    runner->found_gpu_taken |= replay->outcome.end == CG_REPLAY_GPU_TAKEN;
    runner->launches += replay->outcome.was_launched;
    replay->duration = cg_now() - start;
}

void cg_replay_become(const struct cg_runner *runner, const struct cg_replay_request *request)
{
    struct files files = {memfd_create("cudaguard-order", MFD_CLOEXEC), request->bundle, -1, -1};

    if (write_order(files.order, runner, request, true))
        execute(runner, request, files);
}

void cg_replay_free(struct cg_replay *replay)
{
    if (replay->core >= 0)
        close(replay->core);
    replay->core = -1;
    cg_text_free(&replay->output);
}

char *cg_runner_find_tool(const struct cg_runner *runner, const char *name)
{
    const char *folders = "";

    for (char *const *each = runner->environment; each && *each; each++)
        if (strncmp(*each, "PATH=", strlen("PATH=")) == 0)
            folders = *each + strlen("PATH=");
    while (*folders) {
        size_t length = strcspn(folders, ":");
        struct cg_text path = {0};

        cg_text_printf(&path, "%.*s/%s", (int)length, folders, name);
        /* Nobody asked for a program of that name in the working directory to be run. */
        if (folders[0] == '/' && access(path.data, X_OK) == 0)
            return path.data;
        cg_text_free(&path);
        folders += length + (folders[length] != '\0');
    }
    return NULL;
}
