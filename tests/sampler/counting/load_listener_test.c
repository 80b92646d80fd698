#include <criterion/criterion.h>
#include <errno.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/channel/load_message.h"
#include "sampler/counting/load_listener.h"

/* Returns the descriptor, or -1. */
static int call(const char *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    memcpy(name.sun_path + 1, address, LOAD_SOCKET_NAME_LENGTH);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
    if (connect(fd, (struct sockaddr *)&name, offsetof(struct sockaddr_un, sun_path) + 1 + LOAD_SOCKET_NAME_LENGTH) ==
        0)
        return fd;
    close(fd);
    return -1;
}

static uint64_t next_token(void *calls, uint32_t pid, uint64_t token)
{
    cr_expect_eq(pid, (uint32_t)getpid());
    ++*(int *)calls;
    return token + 1;
}

Test(load_listener, only_a_caller_with_the_cookie_is_served)
{
    LoadListener *listener = load_listener_create();
    g_autofree char *address = load_listener_address(listener);
    uint64_t cookie = g_ascii_strtoull(address + LOAD_SOCKET_NAME_LENGTH, NULL, 16), token = 0;
    int calls = 0, stranger = call(address), program = call(address);
    send(stranger, &(LoadMessage){cookie + 1, 6}, sizeof(LoadMessage), 0);
    send(program, &(LoadMessage){cookie, 6}, sizeof(LoadMessage), 0);
    for (int i = 0; i < 2; i++)
        load_listener_serve(listener, next_token, &calls);
    cr_expect_eq(calls, 1);
    cr_expect_eq(read(stranger, &token, sizeof token), 0);
    cr_expect(read(program, &token, sizeof token) == sizeof token && token == 7);
    load_listener_destroy(listener);
}

Test(load_listener, no_process_waits_once_it_is_abandoned)
{
    LoadListener *listener = load_listener_create();
    g_autofree char *address = load_listener_address(listener);
    int accepted = call(address);
    load_listener_serve(listener, next_token, NULL);
    int queued = call(address);
    load_listener_abandon();
    char byte;
    cr_expect_eq(read(accepted, &byte, 1), 0);
    cr_expect(read(queued, &byte, 1) == 0 || errno == ECONNRESET);
    cr_expect_eq(call(address), -1);
    load_listener_destroy(listener);
}
