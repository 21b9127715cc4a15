#include "preload/fence/fd_server.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/clock.h"
#include "preload/host/lock.h"
#include "preload/host/process.h"
#include "preload/host/thread.h"

#define CLIENT_SECONDS 2
#define SERVER_SECONDS 60

/* Set once, under the lock, before the thread starts. */
static CG_PROCESS_STATE struct {
    struct cg_lock_FD_SERVER lock;
    uint64_t name;
    int listener;
    int (*answer)(const struct cg_fd_request *request);
} server;

/* One byte, with room for one descriptor. */
struct fd_message {
    struct msghdr message;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void init_message(struct fd_message *reply)
{
    *reply = (struct fd_message){
        .message = {.msg_iov = &reply->part,
                    .msg_iovlen = 1,
                    .msg_control = reply->control,
                    .msg_controllen = sizeof reply->control},
        .part = {&reply->byte, 1},
    };
}

static socklen_t locate(struct sockaddr_un *place, uint64_t name)
{
    *place = (struct sockaddr_un){.sun_family = AF_UNIX};

    int length = snprintf(place->sun_path + 1, sizeof place->sun_path - 1, "cudaguard-%lx", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static void limit_wait(int connection, int seconds)
{
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){seconds, 0},
               sizeof(struct timeval));
}

static void serve_one(int connection)
{
    struct ucred client;
    struct cg_fd_request request;
    struct fd_message reply;

    limit_wait(connection, CLIENT_SECONDS);
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){sizeof client}) !=
            0 ||
        client.uid != geteuid() || recv(connection, &request, sizeof request, 0) != sizeof request)
        return;

    int descriptor = server.answer(&request);
    if (descriptor < 0)
        return;
    init_message(&reply);

    struct cmsghdr *header = (struct cmsghdr *)reply.control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    sendmsg(connection, &reply.message, MSG_NOSIGNAL);
    close(descriptor);
}

static void *serve(void *unused)
{
    for (;;) {
        int connection = accept4(server.listener, NULL, NULL, SOCK_CLOEXEC);

        /* The program has closed the socket. */
        if (connection < 0 && (errno == EBADF || errno == ENOTSOCK || errno == EINVAL))
            return unused;
        if (connection < 0) {
            cg_sleep(10 * CG_MILLISECOND);
            continue;
        }
        serve_one(connection);
        close(connection);
    }
}

static uint64_t start(void)
{
    struct sockaddr_un place;
    uint64_t name = 0;

    server.listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (server.listener < 0)
        return 0;
    if (getrandom(&name, sizeof name, 0) == sizeof name && name &&
        bind(server.listener, (struct sockaddr *)&place, locate(&place, name)) == 0 &&
        listen(server.listener, SOMAXCONN) == 0 && cg_thread_start(serve))
        return name;
    close(server.listener);
    return 0;
}

uint64_t cg_fd_server_start(int (*answer)(const struct cg_fd_request *request))
{
    CG_HOLD(&server.lock);
    if (!server.name) {
        server.answer = answer;
        server.name = start();
    }
    return server.name;
}

int cg_fd_fetch(uint64_t name, const struct cg_fd_request *request)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int descriptor = -1;
    struct sockaddr_un place;
    socklen_t length = locate(&place, name);
    struct fd_message reply;

    if (connection < 0)
        return -1;
    limit_wait(connection, SERVER_SECONDS);
    init_message(&reply);
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&place, length)) == 0 &&
        TEMP_FAILURE_RETRY(send(connection, request, sizeof *request, MSG_NOSIGNAL)) ==
            sizeof *request &&
        TEMP_FAILURE_RETRY(recvmsg(connection, &reply.message, MSG_CMSG_CLOEXEC)) == 1 &&
        reply.message.msg_controllen >= CMSG_LEN(sizeof descriptor))
        memcpy(&descriptor, CMSG_DATA((struct cmsghdr *)reply.control), sizeof descriptor);
    close(connection);
    return descriptor;
}
