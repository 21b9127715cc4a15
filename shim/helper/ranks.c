#include "helper/ranks.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/clock.h"
#include "explain/describe/event.h"
#include "reader/reader.h"
#include "trace/collective.h"

/* When several processes fault on one GPU, some hear of it this much later. */
#define LATELY_SECONDS 120
#define SEARCH_TIME CG_SECOND

static uint64_t mix_text(uint64_t hash, const char *text)
{
    while (text && *text)
        hash = cg_mix(hash, (unsigned char)*text++);
    return cg_mix(hash, 0);
}

/* The same for the ranks of one job on one machine. The launcher is the parent of them all. */
static uint64_t job_of(const cJSON *process)
{
    uint64_t hash = mix_text(cg_json_word(process, "world_size"), cg_json_text(process, "host"));

    return cg_json_get(process, "job") ? mix_text(hash, cg_json_text(process, "job"))
                                       : cg_mix(hash, cg_json_word(process, "parent_pid"));
}

/* The name of a socket that is in no folder, and never listens: a lock that leaves nothing. */
static bool take_turn(uint64_t job)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "cudaguard-replay-%u-%" PRIx64,
             getuid(), job);
    return fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) == 0 ||
           errno != EADDRINUSE;
}

static bool has_replayed(const char *path, const cJSON *own)
{
    struct cg_text problem = {0};
    struct stat status;
    bool is_recent = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                     time(NULL) - status.st_mtime < LATELY_SECONDS;
    cJSON *trace = is_recent ? cg_trace_read_brief(path, &problem) : NULL;
    const cJSON *process = cg_json_get(trace, "process");
    const cJSON *replay = cg_replay_of(trace);
    bool has = replay && !cg_json_is(replay, "outcome", "skipped") &&
               job_of(process) == job_of(own) &&
               cg_json_word(process, "rank") != cg_json_word(own, "rank");

    cg_json_delete(trace);
    cg_text_free(&problem);
    return has;
}

static bool has_any_replayed(const char *beside, const cJSON *own)
{
    char *folder = strndup(beside, (size_t)(strrchr(beside, '/') + 1 - beside));
    DIR *list = opendir(folder);
    int64_t deadline = cg_now() + SEARCH_TIME;
    bool has = false;

    for (struct dirent *entry; list && !has && cg_now() < deadline && (entry = readdir(list));) {
        struct cg_text path = {0};

        cg_text_printf(&path, "%s%s", folder, entry->d_name);
        has = fnmatch("cudaguard-*.json", entry->d_name, 0) == 0 && has_replayed(path.data, own);
        cg_text_free(&path);
    }
    if (list)
        closedir(list);
    free(folder);
    return has;
}

bool cg_rank_may_replay(const cJSON *trace, const char *path)
{
    const cJSON *process = cg_json_get(trace, "process");
    const cJSON *call = cg_first_blamed(trace);

    if (!cg_json_get(process, "rank") || cg_json_word(process, "world_size") == 1)
        return true;
    /* Its launch will be refused, and must not keep the guilty rank from its turn. */
    if (call && !call->next && cg_is_collective(cg_json_text(cg_json_get(call, "kernel"), "name")))
        return true;
    return take_turn(job_of(process)) && !(path && has_any_replayed(path, process));
}
