#include "cli/run/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/home.h"
#include "cli/run/pytest.h"
#include "reader/files.h"

/* The loader splits LD_PRELOAD at these, expands $LIB and its like, and has no way to quote. */
#define PRELOAD_SEPARATORS " :"
#define PRELOAD_SPECIALS PRELOAD_SEPARATORS "$"
#define MOST_OPEN_FOLDERS 16

/* nftw passes no context. */
static struct cg_account *being_read;
static const char *folder_being_read;

static bool make_in(struct cg_run_folder *folder, const char *parent)
{
    if (!parent || parent[0] != '/' || strpbrk(parent, PRELOAD_SPECIALS))
        return false;
    snprintf(folder->path, sizeof folder->path, "%s/cudaguard-run-XXXXXX", parent);
    return mkdtemp(folder->path);
}

/*
 * musl's loader would fail on the library, but passes over a file that it cannot find. So on a
 * machine with musl, the path starts with a way to the root that only glibc's loader can expand.
 */
static const char *detour(void)
{
    glob_t loaders;
    bool has_musl = glob("/lib/ld-musl-*.so.1", GLOB_NOSORT, NULL, &loaders) == 0;

    globfree(&loaders);
    return has_musl ? "/${LIB}/../../.." : "";
}

/* After the user's own, since sanitizers insist on coming first. Two copies would both report. */
static void add_to_preload(const char *library)
{
    const char *earlier = getenv("LD_PRELOAD");
    struct cg_text list = {0};

    while (earlier && *earlier) {
        size_t length = strcspn(earlier, PRELOAD_SEPARATORS);
        const char *slash = memrchr(earlier, '/', length);
        const char *name = slash ? slash + 1 : earlier;

        if (length && strncmp(name, CG_LIBRARY_NAME, strlen(CG_LIBRARY_NAME)) != 0)
            cg_text_printf(&list, "%.*s:", (int)length, earlier);
        earlier += length + (earlier[length] != '\0');
    }
    cg_text_printf(&list, "%s%s", detour(), library);
    setenv("LD_PRELOAD", cg_text_string(&list), 1);
    cg_text_free(&list);
}

/* The library says so too, but a program's own default options hide that. */
static void allow_sanitizer(void)
{
    const char *earlier = getenv("ASAN_OPTIONS");
    struct cg_text options = {0};

    cg_text_printf(&options, "verify_asan_link_order=0%s%s", earlier ? ":" : "",
                   earlier ? earlier : "");
    setenv("ASAN_OPTIONS", options.data, 1);
    cg_text_free(&options);
}

static bool preload(const struct cg_run_folder *folder, const char *library)
{
    char alias[PATH_MAX + sizeof CG_LIBRARY_NAME];

    if (strpbrk(library, PRELOAD_SPECIALS)) {
        snprintf(alias, sizeof alias, "%s/" CG_LIBRARY_NAME, folder->path);
        if (symlink(library, alias) != 0) {
            cg_say("cannot make the link %s: %s", alias, strerror(errno));
            return false;
        }
        library = alias;
    }
    add_to_preload(library);
    allow_sanitizer();
    return true;
}

bool cg_run_folder_open(struct cg_run_folder *folder)
{
    const char *library = cg_home_library();

    if (!library)
        return false;
    folder->is_nested = make_in(folder, getenv(CG_RUN_FOLDER_VARIABLE));
    if (!folder->is_nested && !make_in(folder, getenv("TMPDIR")) && !make_in(folder, "/tmp") &&
        !make_in(folder, "/dev/shm")) {
        cg_say("cannot make a folder in /tmp or /dev/shm: %s. Set TMPDIR to a writable folder.",
               strerror(errno));
        return false;
    }
    /* Held until exit: systemd's cleaner of old temporary files spares a locked folder. */
    flock(open(folder->path, O_RDONLY | O_CLOEXEC), LOCK_SH | LOCK_NB);
    setenv(CG_RUN_FOLDER_VARIABLE, folder->path, 1);
    if (preload(folder, library))
        return true;
    cg_run_folder_close(folder);
    return false;
}

static bool read_log(const char *path, struct cg_run_log *log)
{
    FILE *file = fopen(path, "re");
    bool is_whole = file && fread(log, sizeof *log, 1, file) == 1;

    if (file)
        fclose(file);
    log->location[sizeof log->location - 1] = '\0';
    log->verdicts[sizeof log->verdicts - 1] = '\0';
    return is_whole && log->format == CG_RUN_LOG_FORMAT && log->outcome <= CG_OUTCOME_FAULT &&
           log->weightiest_at < sizeof log->verdicts;
}

static void add(struct cg_account *account, const struct cg_run_log *log)
{
    account->processes++;
    account->launches +=
        log->tallies[CG_TALLY_KERNEL_LAUNCHES] + log->tallies[CG_TALLY_GRAPH_LAUNCHES];
    account->transfers += log->tallies[CG_TALLY_TRANSFERS];
    for (int family = CG_TALLY_CHECKED_CUDNN_CLASSIC; family < CG_TALLY_CHECKED_BUFFERS; family++)
        account->checked_calls += log->tallies[family];
    if (cg_pytest_has_reported(folder_being_read, log->pid)) {
        account->reported++;
        return;
    }
    account->failed += log->outcome >= CG_OUTCOME_FINDING;
    account->stepped_aside += log->stepped_aside != 0;
    account->unchecked += log->has_unchecked_work && log->outcome < CG_OUTCOME_FINDING;
    account->hung += log->outcome == CG_OUTCOME_HANG;
    if (log->outcome == CG_OUTCOME_HEALTHY && !log->location[0])
        return;

    struct cg_run_log *grown =
        realloc(account->notable, (account->notable_count + 1) * sizeof *grown);
    if (grown) {
        memcpy(&grown[account->notable_count++], log, sizeof *log);
        account->notable = grown;
    }
}

static void add_out_of_memory(struct cg_account *account, const char *log_path)
{
    struct cg_text path = {0};
    struct cg_text cause = {0};

    cg_text_printf(&path, "%s" CG_OUT_OF_MEMORY_SUFFIX, log_path);
    account->out_of_memory++;
    if (!account->out_of_memory_facts.length)
        cg_file_read(path.data, SIZE_MAX, &account->out_of_memory_facts, &cause);
    cg_text_free(&path);
    cg_text_free(&cause);
}

static int read_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    struct cg_run_log log;

    (void)status;
    /* Only a log's name has no dot. */
    if (type == FTW_D || type == FTW_SL || strchr(path + place->base, '.'))
        return 0;
    if (type != FTW_F || !read_log(path, &log)) {
        being_read->is_incomplete = true;
        return 0;
    }
    add(being_read, &log);
    if (log.out_of_memory_at == cg_run_log_progress(&log))
        add_out_of_memory(being_read, path);
    return 0;
}

static int weightiest_first(const void *one, const void *other)
{
    const struct cg_run_log *a = one;
    const struct cg_run_log *b = other;

    return a->outcome != b->outcome ? (int)b->outcome - (int)a->outcome : a->pid - b->pid;
}

void cg_run_folder_read(const struct cg_run_folder *folder, struct cg_account *account)
{
    *account = (struct cg_account){0};
    being_read = account;
    folder_being_read = folder->path;
    if (nftw(folder->path, read_entry, MOST_OPEN_FOLDERS, FTW_PHYS) != 0)
        account->is_incomplete = true;
    being_read = NULL;
    if (account->notable)
        qsort(account->notable, account->notable_count, sizeof *account->notable, weightiest_first);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void cg_run_folder_close(const struct cg_run_folder *folder)
{
    if (!folder->is_nested)
        nftw(folder->path, remove_entry, MOST_OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH);
}
