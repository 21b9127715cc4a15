#include "preload/report/trace_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/output.h"
#include "base/shortage.h"
#include "base/text.h"
#include "preload/host/process.h"

/* Containers give many processes the same host name and pid. */
#define MOST_NAMESAKES 10000

static CG_PROCESS_STATE struct cg_text own_path;
static CG_PROCESS_STATE struct cg_text whereabouts;
static CG_PROCESS_STATE char *reason_on_stderr;

static void make_folders(const char *folder)
{
    char *path = strdup(folder);

    for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(folder, 0777);
    free(path);
}

static void append_stem(struct cg_text *path)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    for (char *at = host; *at; at++)
        if (!isascii(*at) || (!isalnum((unsigned char)*at) && !strchr("-_.", *at)))
            *at = '_';
    cg_text_printf(path, "cudaguard-%s-%d", host, getpid());
}

static void remove_keeping_errno(const char *path)
{
    int error = errno;

    unlink(path);
    errno = error;
}

/* Under a hidden name, so that nobody who watches the folder meets half a trace. */
static bool write_draft(struct cg_text *draft, const char *folder, size_t length, const char *text)
{
    cg_text_printf(draft, "%.*s/.", (int)length, folder);
    append_stem(draft);
    cg_text_printf(draft, ".%lx.tmp", cg_now());

    /* After a shortage, parts of the text or of the name may be missing. */
    int fd = cg_shortage_happened()
                 ? -1
                 : open(cg_text_string(draft), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;

    bool is_whole = cg_write_all(fd, text, strlen(text)) && cg_write_all(fd, "\n", 1);
    int error = errno;
    if (close(fd) != 0)
        is_whole = false;
    else
        errno = error;
    if (!is_whole)
        remove_keeping_errno(draft->data);
    return is_whole;
}

static bool rename_if_free(const char *from, const char *to)
{
    struct stat status;

    if (link(from, to) == 0)
        return unlink(from), true;
    if (errno == EEXIST || lstat(to, &status) == 0)
        return errno = EEXIST, false;
    /* A file system without hard links. */
    return rename(from, to) == 0;
}

static bool claim_name(const char *draft, const char *folder)
{
    for (int attempt = 1; attempt <= MOST_NAMESAKES; attempt++) {
        struct cg_text path = {0};

        cg_text_printf(&path, "%s/", folder);
        append_stem(&path);
        cg_text_printf(&path, attempt > 1 ? "-%d.json" : ".json", attempt);
        if (!cg_shortage_happened() && rename_if_free(draft, cg_text_string(&path))) {
            cg_text_free(&own_path);
            own_path = path;
            return true;
        }
        cg_text_free(&path);
        if (errno != EEXIST || cg_shortage_happened())
            break;
    }
    remove_keeping_errno(draft);
    return false;
}

static bool create_in(const char *folder, const char *text)
{
    struct cg_text draft = {0};

    make_folders(folder);

    bool is_done =
        write_draft(&draft, folder, strlen(folder), text) && claim_name(draft.data, folder);
    cg_text_free(&draft);
    return is_done;
}

static bool replace_own(const char *text)
{
    struct cg_text draft = {0};
    size_t folder_length = (size_t)(strrchr(own_path.data, '/') - own_path.data);
    bool is_written = write_draft(&draft, own_path.data, folder_length, text);
    bool is_done = is_written && rename(draft.data, own_path.data) == 0;

    if (is_written && !is_done)
        unlink(draft.data);
    cg_text_free(&draft);
    return is_done;
}

/* Once for each reason: every echo would print it all again. */
static void print(const cJSON *trace)
{
    const char *reason = cg_json_text(trace, "reason");

    if (!reason || (reason_on_stderr && strcmp(reason_on_stderr, reason) == 0))
        return;
    free(reason_on_stderr);
    reason_on_stderr = strdup(reason);

    char *text = cg_json_print(trace, false);
    struct cg_text line = {0};
    cg_text_printable_json(&line, text ? text : "");
    cg_text_printf(&line, "\n");
    if (!cg_shortage_happened())
        cg_write_all(STDERR_FILENO, line.data, line.length);
    cg_text_free(&line);
    cg_json_free_text(text);
}

static void place_anew(const cJSON *trace, const char *text)
{
    char *here = getcwd(NULL, 0);
    const char *chosen = cg_options.dir[0] ? cg_options.dir : here ? here : ".";
    const char *temporary = getenv("TMPDIR");

    cg_text_free(&whereabouts);
    if (create_in(chosen, text)) {
        cg_text_printf(&whereabouts, "%s", own_path.data);
    } else {
        int error = errno;
        bool is_filed = create_in(temporary && *temporary ? temporary : "/tmp", text);

        if (!is_filed)
            print(trace);
        cg_text_printf(&whereabouts, "%s (cannot write in %s: %s)",
                       is_filed ? own_path.data : "printed on stderr, above", chosen,
                       strerror(error));
    }
    free(here);
}

const char *cg_trace_file_write(const cJSON *trace)
{
    char *text = cg_json_print(trace, true);

    if (!cg_shortage_happened() && (!own_path.length || !replace_own(text)))
        place_anew(trace, text);
    cg_json_free_text(text);
    return cg_shortage_happened() && !whereabouts.length ? "not written: out of memory"
                                                         : cg_text_string(&whereabouts);
}
