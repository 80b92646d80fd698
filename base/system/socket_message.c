#include "base/system/socket_message.h"

#include <errno.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SIZE_LIMIT = 1 << 30 };

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(Descriptors))];
} Control;

bool socket_message_send(int socket, const void *bytes, size_t size, Descriptors descriptors)
{
    uint64_t head = size;
    struct iovec parts[] = {{&head, sizeof head}, {(void *)bytes, size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    Control control = {.room = {0}};
    size_t count = 0;
    while (count < G_N_ELEMENTS(descriptors.fds) && descriptors.fds[count] >= 0)
        count++;
    if (count) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(count * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), descriptors.fds, count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    ssize_t first = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
    if (first < (ssize_t)sizeof head)
        return false;
    for (ssize_t done = first - sizeof head, more; (size_t)done < size; done += more)
        if ((more = TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

static bool body_receive(int socket, GByteArray *bytes, uint64_t size)
{
    if (size > SIZE_LIMIT)
        return false;
    g_byte_array_set_size(bytes, size);
    for (ssize_t done = 0, more; (size_t)done < size; done += more)
        if ((more = TEMP_FAILURE_RETRY(recv(socket, bytes->data + done, size - done, MSG_WAITALL))) <= 0)
            return false;
    return true;
}

bool socket_message_receive(int socket, GByteArray *bytes, Descriptors *descriptors)
{
    uint64_t size;
    Control control;
    struct msghdr message = {.msg_iov = &(struct iovec){&size, sizeof size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    *descriptors = NO_DESCRIPTORS;
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    const struct cmsghdr *header = received > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(descriptors->fds, CMSG_DATA(header), MIN(header->cmsg_len - CMSG_LEN(0), sizeof descriptors->fds));
    if (received == sizeof size && body_receive(socket, bytes, size))
        return true;
    descriptors_close(descriptors);
    return false;
}

void descriptors_close(Descriptors *descriptors)
{
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors->fds); i++)
        if (descriptors->fds[i] >= 0)
            close(descriptors->fds[i]);
    *descriptors = NO_DESCRIPTORS;
}
