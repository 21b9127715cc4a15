#include "reader/files.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/shortage.h"
#include "reader/encoding.h"
#include "reader/excerpt.h"

#define BLOCK (1 << 16)
#define TRACE_NAMES "*cudaguard-*.json*"
/* Other files are not opened: the folder may hold a data set. */
#define TEXT_NAMES "*.@(json|txt|log|out|err|md|gz|tgz)*"

bool cg_file_read(const char *path, size_t limit, struct cg_text *content, struct cg_text *cause)
{
    void *zlib = dlopen("libz.so.1", RTLD_NOW);

    if (!zlib) {
        cg_text_printf(cause, "cannot be read: %s", dlerror());
        return false;
    }

    void *(*gzdopen)(int, const char *) = dlsym(zlib, "gzdopen");
    int (*gzread)(void *, void *, unsigned) = dlsym(zlib, "gzread");
    int (*gzclose)(void *) = dlsym(zlib, "gzclose");
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    void *file = fd < 0 ? NULL : cg_shortage_check(gzdopen(fd, "r"));
    char block[BLOCK];
    int got = -1;

    while (file && content->length <= limit &&
           (errno = 0, got = gzread(file, block, sizeof block)) > 0)
        cg_text_append(content, block, (size_t)got);
    if (got < 0)
        cg_text_printf(cause, "cannot be read: %s",
                       errno ? strerror(errno) : "its gzip data is damaged");
    gzclose(file);
    return got >= 0;
}

void cg_trace_list_add(struct cg_trace_list *list, const char *path)
{
    list->paths = reallocarray(list->paths, list->count + 1, sizeof *list->paths);
    list->paths[list->count++] = strdup(path);
}

static bool has(const struct cg_text *bytes, const char *part)
{
    return memmem(cg_text_string(bytes), bytes->length, part, strlen(part));
}

/* By its start. One that cannot be read for lack of memory is listed, so that this is said. */
static bool holds_trace(const char *path)
{
    struct cg_text start = {0};
    struct cg_text cause = {0};
    bool is_read = cg_file_read(path, 0, &start, &cause) && cg_encoding_normalize(&start, &cause);
    bool holds = is_read ? has(&start, CG_TRACE_MARK) && has(&start, "\"reason\":") &&
                               !has(&start, "\"$schema\":")
                         : errno == ENOMEM;

    cg_text_free(&start);
    cg_text_free(&cause);
    return holds;
}

static bool is_likely_trace(const char *path, const char *name)
{
    bool is_named = fnmatch(TRACE_NAMES, name, FNM_CASEFOLD) == 0;
    struct stat status;

    /* A dangling link stays, to be reported. */
    if (stat(path, &status) != 0)
        return is_named;

    /* Reading a pipe would block, and so may a file of /proc, which has no blocks. */
    bool may_be_text = strchr(name, '.')
                           ? fnmatch(TEXT_NAMES, name, FNM_CASEFOLD | FNM_EXTMATCH) == 0
                           : status.st_blocks;
    return S_ISREG(status.st_mode) && (is_named || (may_be_text && holds_trace(path)));
}

static void note_closed(struct cg_trace_list *list, const char *path, int error)
{
    cg_text_printable(&list->closed, path, PATH_MAX);
    cg_text_printf(&list->closed, ": cannot be read: %s\n", strerror(error));
}

static void add_entry(struct cg_trace_list *list, const char *path, const char *name)
{
    struct stat status;
    int error = lstat(path, &status) == 0 ? 0 : errno;

    if (!error && S_ISDIR(status.st_mode))
        cg_trace_list_folder(list, path);
    else if (is_likely_trace(path, name))
        cg_trace_list_add(list, path);
    else if (error && error != ENOENT)
        note_closed(list, path, error);
}

void cg_trace_list_folder(struct cg_trace_list *list, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);

    if (count < 0 && errno == ENOMEM)
        cg_shortage_check(NULL);
    if (count < 0)
        note_closed(list, folder, errno);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct cg_text path = {0};

        cg_text_printf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
        if (name[0] != '.')
            add_entry(list, path.data, name);
        cg_text_free(&path);
        free(entries[i]);
    }
    free(entries);
}

void cg_trace_list_free(struct cg_trace_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    cg_text_free(&list->closed);
    *list = (struct cg_trace_list){0};
}
