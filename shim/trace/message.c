#include "trace/message.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static bool transfer(struct cg_channel channel, char *bytes, size_t size, short direction)
{
    while (size) {
        int64_t left = channel.deadline - cg_now();
        ssize_t moved = direction == POLLOUT
                            ? send(channel.socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                            : recv(channel.socket, bytes, size, MSG_DONTWAIT);

        if (moved == 0 || left <= 0 || (moved < 0 && errno != EAGAIN))
            return false;
        if (moved < 0)
            poll(&(struct pollfd){channel.socket, direction, 0}, 1,
                 (int)(left / CG_MILLISECOND) + 1);
        bytes += CG_MAX(moved, 0);
        size -= (size_t)CG_MAX(moved, 0);
    }
    return true;
}

bool cg_message_send(struct cg_channel channel, const void *bytes, uint64_t size)
{
    return transfer(channel, (char *)&size, sizeof size, POLLOUT) &&
           transfer(channel, (char *)bytes, size, POLLOUT);
}

bool cg_message_receive(struct cg_channel channel, struct cg_text *bytes)
{
    uint64_t size;

    if (!transfer(channel, (char *)&size, sizeof size, POLLIN) || size > INT32_MAX ||
        !cg_text_reserve(bytes, size))
        return false;
    bytes->length = size;
    bytes->data[size] = '\0';
    return transfer(channel, bytes->data, size, POLLIN);
}

bool cg_message_send_json(struct cg_channel channel, const cJSON *json)
{
    char *text = json ? cg_json_print(json, false) : NULL;
    bool is_sent = cg_message_send(channel, text, text ? strlen(text) : 0);

    cg_json_free_text(text);
    return is_sent;
}

cJSON *cg_message_receive_json(struct cg_channel channel)
{
    struct cg_text text = {0};
    cJSON *json = cg_message_receive(channel, &text) ? cg_json_parse(text.data, NULL) : NULL;

    cg_text_free(&text);
    return json;
}
