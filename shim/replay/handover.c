#include "replay/handover.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "reader/reader.h"
#include "trace/message.h"

/* Names without a dot are those of logs. */
#define SOCKET_NAME "replays.socket"
#define BACKLOG 3
/* For a message that is there already, or fits the socket's buffer. */
#define PATIENCE (100 * CG_MILLISECOND)

/* The first message: which suspect each descriptor is for. The task follows. */
struct opening {
    uint64_t suspects[CG_MOST_BUNDLES];
    struct iovec part;
    struct msghdr header;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(CG_MOST_BUNDLES * sizeof(int))];
};

static void prepare(struct opening *opening, size_t count)
{
    *opening = (struct opening){
        .part = {opening->suspects, sizeof opening->suspects},
        .header = {.msg_iov = &opening->part,
                   .msg_iovlen = 1,
                   .msg_control = opening->control,
                   .msg_controllen = CMSG_SPACE(count * sizeof(int))},
    };
}

/* Through a descriptor of the folder, whose path may be too long for a socket's address. */
static int open_socket(const char *run_folder, bool is_listener)
{
    int folder = open(run_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);

    bool is_open = folder >= 0 && fd >= 0 &&
                   (is_listener ? bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                                      listen(fd, BACKLOG) == 0
                                : connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    close(folder);
    if (!is_open)
        close(fd);
    return is_open ? fd : -1;
}

int cg_handover_listen(const char *run_folder)
{
    return open_socket(run_folder, true);
}

bool cg_handover_give(const char *run_folder, const cJSON *task, const struct cg_bundles *bundles)
{
    struct cg_channel run = {open_socket(run_folder, false), cg_now() + PATIENCE};
    struct opening opening;
    size_t count = 0;

    if (run.socket < 0)
        return false;
    prepare(&opening, CG_MOST_BUNDLES);

    struct cmsghdr *rights = (struct cmsghdr *)opening.control;
    for (size_t i = 0; i < bundles->count; i++) {
        if (bundles->items[i].fd < 0)
            continue;
        memcpy(CMSG_DATA(rights) + count * sizeof(int), &bundles->items[i].fd, sizeof(int));
        opening.suspects[count++] = bundles->items[i].suspect;
    }
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(count * sizeof(int));
    opening.header.msg_controllen = CMSG_SPACE(count * sizeof(int));

    bool is_given = sendmsg(run.socket, &opening.header, MSG_NOSIGNAL) == sizeof opening.suspects &&
                    cg_message_send_json(run, task);
    close(run.socket);
    return is_given;
}

static cJSON *receive(struct cg_channel helper, struct cg_bundles *bundles)
{
    struct opening opening;

    prepare(&opening, CG_MOST_BUNDLES);
    if (recvmsg(helper.socket, &opening.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0)
        return NULL;

    const struct cmsghdr *rights = CMSG_FIRSTHDR(&opening.header);
    bundles->count = rights ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    for (size_t i = 0; i < bundles->count; i++) {
        bundles->items[i].suspect = opening.suspects[i];
        memcpy(&bundles->items[i].fd, CMSG_DATA(rights) + i * sizeof(int), sizeof(int));
    }
    return cg_json_load() ? cg_message_receive_json(helper) : NULL;
}

cJSON *cg_handover_take(int listener, struct cg_bundles *bundles)
{
    cJSON *task = NULL;

    *bundles = (struct cg_bundles){0};
    for (int fd; !task && (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd)) {
        task = receive((struct cg_channel){fd, cg_now() + PATIENCE}, bundles);
        if (!task)
            cg_bundles_free(bundles);
    }
    return task;
}
