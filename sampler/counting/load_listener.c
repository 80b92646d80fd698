#include "sampler/counting/load_listener.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/channel/load_message.h"

struct LoadListener {
    int socket, epoll_fd;
    int spare_fd; /* Closed to make room for accept, since a process that is not accepted waits for ever. */
    struct sockaddr_un address;
    uint64_t cookie;     /* Anyone may connect to an abstract socket. */
    GHashTable *callers; /* The accepted sockets whose message has yet to come. */
};

static const LoadListener *current;

static void close_caller(gpointer fd)
{
    close(GPOINTER_TO_INT(fd));
}

static int watch(const LoadListener *listener, int fd)
{
    return epoll_ctl(listener->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.fd = fd});
}

LoadListener *load_listener_create(void)
{
    LoadListener *listener = g_new(LoadListener, 1);
    *listener = (LoadListener){.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                               .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
                               .address = {.sun_family = AF_UNIX},
                               .callers = g_hash_table_new_full(NULL, NULL, close_caller, NULL)};
    listener->spare_fd = fcntl(listener->epoll_fd, F_DUPFD_CLOEXEC, 0);
    current = listener;
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    /* Given no name, the kernel chooses one. */
    if (bind(listener->socket, address, sizeof(sa_family_t)) == 0 && listen(listener->socket, SOMAXCONN) == 0 &&
        getsockname(listener->socket, address, &(socklen_t){sizeof listener->address}) == 0 &&
        watch(listener, listener->socket) == 0 && getentropy(&listener->cookie, sizeof listener->cookie) == 0)
        return listener;
    int reason = errno;
    load_listener_destroy(listener);
    errno = reason;
    return NULL;
}

void load_listener_destroy(LoadListener *listener)
{
    if (!listener)
        return;
    current = NULL;
    close(listener->socket);
    close(listener->spare_fd);
    close(listener->epoll_fd);
    g_hash_table_unref(listener->callers);
    g_free(listener);
}

void load_listener_abandon(void)
{
    /* Accepted sockets have the listener's name. */
    for (int fd = 0, end = current ? getdtablesize() : 0; fd < end; fd++) {
        struct sockaddr_un name = {0};
        if (getsockname(fd, (struct sockaddr *)&name, &(socklen_t){sizeof name}) == 0 &&
            memcmp(&name, &current->address, sizeof name) == 0)
            close(fd);
    }
}

char *load_listener_address(const LoadListener *listener)
{
    return g_strdup_printf("%.*s %" PRIx64, LOAD_SOCKET_NAME_LENGTH, listener->address.sun_path + 1, listener->cookie);
}

int load_listener_fd(const LoadListener *listener)
{
    return listener->epoll_fd;
}

static void answer(LoadListener *listener, int fd, LoadHandler *handle, void *context)
{
    LoadMessage message;
    struct ucred peer;
    ssize_t size = recv(fd, &message, sizeof message, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return;
    if (size == sizeof message && message.cookie == listener->cookie &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0) {
        uint64_t token = handle(context, peer.pid, message.token);
        send(fd, &token, sizeof token, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    g_hash_table_remove(listener->callers, GINT_TO_POINTER(fd));
}

void load_listener_serve(LoadListener *listener, LoadHandler *handle, void *context)
{
    struct epoll_event events[8];
    for (int i = epoll_wait(listener->epoll_fd, events, G_N_ELEMENTS(events), 0); i-- > 0;) {
        int fd = events[i].data.fd;
        if (fd == listener->socket) {
            close(listener->spare_fd);
            fd = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
            listener->spare_fd = -1;
            if (fd < 0)
                continue;
            g_hash_table_add(listener->callers, GINT_TO_POINTER(fd));
            watch(listener, fd);
        }
        answer(listener, fd, handle, context);
    }
    if (listener->spare_fd < 0)
        listener->spare_fd = fcntl(listener->epoll_fd, F_DUPFD_CLOEXEC, 0);
}
