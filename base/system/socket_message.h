/* Messages of any size, with descriptors, over a Unix stream socket. Calls block, resume after a signal, and raise no
 * SIGPIPE. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The descriptors in use come first; the rest are -1. */
typedef struct {
    int fds[2];
} Descriptors;

#define NO_DESCRIPTORS ((Descriptors){{-1, -1}})

bool socket_message_send(int socket, const void *bytes, size_t size, Descriptors descriptors);

/* Replaces the contents of `bytes`. The caller owns the descriptors, and gets -1 for one that it has no room for.
 * False, with none, at the end of the stream or for a message that is cut short or too large. */
bool socket_message_receive(int socket, GByteArray *bytes, Descriptors *descriptors);

void descriptors_close(Descriptors *descriptors);
