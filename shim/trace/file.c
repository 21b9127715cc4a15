#include "trace/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output.h"
#include "base/shortage.h"

/* Containers give many processes the same host name and pid. */
#define MOST_NAMESAKES 10000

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

static bool claim_name(struct cg_text *claimed, const char *draft, const char *folder)
{
    for (int attempt = 1; attempt <= MOST_NAMESAKES; attempt++) {
        struct cg_text path = {0};

        cg_text_printf(&path, "%s/", folder);
        append_stem(&path);
        cg_text_printf(&path, attempt > 1 ? "-%d.json" : ".json", attempt);
        if (!cg_shortage_happened() && rename_if_free(draft, cg_text_string(&path))) {
            cg_text_free(claimed);
            *claimed = path;
            return true;
        }
        cg_text_free(&path);
        if (errno != EEXIST || cg_shortage_happened())
            break;
    }
    remove_keeping_errno(draft);
    return false;
}

bool cg_trace_create(struct cg_text *path, const char *folder, const char *text)
{
    struct cg_text draft = {0};

    cg_make_folders(folder, strlen(folder));

    bool is_done =
        write_draft(&draft, folder, strlen(folder), text) && claim_name(path, draft.data, folder);
    cg_text_free(&draft);
    return is_done;
}

bool cg_trace_replace(const char *path, const char *text)
{
    struct cg_text draft = {0};
    size_t folder_length = (size_t)(strrchr(path, '/') - path);
    bool is_written = write_draft(&draft, path, folder_length, text);
    bool is_done = is_written && rename(draft.data, path) == 0;

    if (is_written && !is_done)
        unlink(draft.data);
    cg_text_free(&draft);
    return is_done;
}
