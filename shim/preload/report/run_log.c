#include "preload/report/run_log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/output.h"
#include "base/shortage.h"
#include "base/text.h"
#include "preload/host/process.h"

#define VERDICTS_VARIABLE "_CUDAGUARD_VERDICTS"

static CG_PROCESS_STATE pthread_once_t once;
static CG_PROCESS_STATE struct cg_run_log *_Atomic own;
static CG_PROCESS_STATE struct cg_text facts_path;

/* Written in full, since a store into a hole would raise SIGBUS on a full disk. */
static struct cg_run_log *map_new_file(int fd)
{
    struct cg_run_log *blank = calloc(1, sizeof *blank);
    void *mapping = MAP_FAILED;

    if (!blank)
        return NULL;
    blank->format = CG_RUN_LOG_FORMAT;
    blank->pid = getpid();
    if (cg_write_all(fd, (const char *)blank, sizeof *blank))
        mapping = mmap(NULL, sizeof *blank, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    free(blank);
    return mapping == MAP_FAILED ? NULL : mapping;
}

static void open_log(void)
{
    const char *folder = cg_environment_get(CG_RUN_FOLDER_VARIABLE);
    struct cg_text path = {0};

    if (!folder || !*folder)
        return;
    cg_text_printf(&path, "%s/process-XXXXXX", folder);

    int fd = path.data ? mkostemp(path.data, O_CLOEXEC) : -1;
    own = fd < 0 ? NULL : map_new_file(fd);
    if (own) {
        cg_tally_keep_in(own->tallies);
        cg_text_printf(&facts_path, "%s" CG_OUT_OF_MEMORY_SUFFIX, path.data);
        if (cg_shortage_happened())
            cg_run_log_step_aside();
    } else if (errno != ENOENT) { /* the run is over, or on another machine */
        cg_say("process %d is guarded, but 'cudaguard run' will not hear of its faults: cannot "
               "write in %s: %s",
               getpid(), folder, strerror(errno));
    }
    /* An empty file tells the run that its account is incomplete. */
    if (fd >= 0 && !own && ftruncate(fd, 0) != 0)
        unlink(path.data);
    if (fd >= 0)
        close(fd);
    cg_text_free(&path);
}

void cg_run_log_start(void)
{
    int saved_errno = errno;

    pthread_once(&once, open_log);
    errno = saved_errno;
}

bool cg_run_log_after_fork(void)
{
    if (!own)
        return false;
    cg_tally_keep_in(NULL);
    munmap(own, sizeof *own);
    own = NULL;
    return true;
}

void cg_run_log_step_aside(void)
{
    if (own)
        own->stepped_aside = true;
}

void cg_run_log_unchecked(bool is_unchecked)
{
    if (own)
        own->has_unchecked_work = is_unchecked;
}

const char *cg_run_log_out_of_memory(void)
{
    if (own)
        own->out_of_memory_at = cg_run_log_progress(own);
    return facts_path.data;
}

void cg_run_log_mark(enum cg_outcome outcome)
{
    if (!own || outcome <= own->outcome)
        return;
    /* Many lighter verdicts must not crowd out the weightiest. */
    if (strlen(own->verdicts) > sizeof own->verdicts / 2)
        own->verdicts[0] = '\0';
    own->weightiest_at = (uint32_t)strlen(own->verdicts);
    own->outcome = outcome;
}

void cg_run_log_trace(const char *location)
{
    if (own && strcmp(own->location, location) != 0)
        snprintf(own->location, sizeof own->location, "%s", location);
}

void cg_run_log_verdict(const char *rows, bool replaces_last)
{
    static CG_PROCESS_STATE size_t used;

    if (!own)
        return;
    if (!replaces_last)
        used = strlen(own->verdicts);
    if (used == own->weightiest_at || used + strlen(rows) < sizeof own->verdicts)
        snprintf(own->verdicts + used, sizeof own->verdicts - used, "%s", rows);
}

void cg_run_log_tell_pytest(const char *verdict)
{
    const char *path = verdict ? cg_environment_get(VERDICTS_VARIABLE) : NULL;
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    struct cg_text line = {0};

    if (fd < 0)
        return;
    /* In one write, since a test's processes share the file. */
    cg_text_printf(&line, "[%d,%s]\n", getpid(), verdict);
    if (!cg_shortage_happened())
        cg_write_all(fd, line.data, line.length);
    cg_text_free(&line);
    close(fd);
}
