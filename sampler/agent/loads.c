/* An auditing library (rtld-audit(7)) that holds a process after each change to its libraries, before their
 * constructors run. It has no C library, since the dynamic linker would load a second copy for it. */
#include <errno.h>
#include <link.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/channel/load_message.h"
#include "sampler/agent/bare.h"

static struct sockaddr_un address;
static LoadMessage message;

__attribute__((constructor)) static void read_environment(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    const char *value = bare_getenv(environment, LOAD_SOCKET_VARIABLE);
    if (!value)
        return;
    address.sun_family = AF_UNIX;
    for (int i = 0; i < LOAD_SOCKET_NAME_LENGTH && value[i]; i++)
        address.sun_path[1 + i] = value[i];
    bare_take_hex(&value);
    message.cookie = bare_take_hex(&value);
}

/* la_activity is the same in every version, and on AArch64 glibc refuses any version but its own. */
EXPORTED unsigned la_version(unsigned version)
{
    return version;
}

/* If gpprof has gone, each step fails at once. */
EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    long fd = flag == LA_ACT_CONSISTENT ? SYSCALL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC) : -1, result;
    if (fd < 0)
        return;
    do
        result = SYSCALL(connect, fd, &address, offsetof(struct sockaddr_un, sun_path) + 1 + LOAD_SOCKET_NAME_LENGTH);
    while (result == -EINTR);
    if (result == 0 && SYSCALL(sendto, fd, &message, sizeof message, MSG_NOSIGNAL) > 0)
        while (SYSCALL(read, fd, &message.token, sizeof message.token) == -EINTR)
            continue;
    SYSCALL(close, fd);
}
