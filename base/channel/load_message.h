/* The message by which a process announces a change to its code, and waits while gpprof sets breakpoints. */
#pragma once
#include <stdint.h>

/* The name of an abstract SOCK_SEQPACKET socket, as five hexadecimal digits, then a space and a cookie likewise. */
#define LOAD_SOCKET_VARIABLE "GPPROF_LOAD_SOCKET"
enum { LOAD_SOCKET_NAME_LENGTH = 5 };

/* gpprof answers with a new token for the process to send next time. A fork keeps the token and an exec resets it to 0,
 * as happens to breakpoints. */
typedef struct {
    uint64_t cookie, token;
} LoadMessage;
