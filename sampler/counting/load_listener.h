/* gpprof's end of the socket at which processes wait after loading code (base/channel/load_message.h). */
#pragma once
#include <stdint.h>

typedef struct LoadListener LoadListener;

/* Returns the process's next token. */
typedef uint64_t LoadHandler(void *context, uint32_t pid, uint64_t token);

/* NULL with errno set. */
LoadListener *load_listener_create(void);
void load_listener_destroy(LoadListener *listener);

/* Lets all processes go on unserved, now and later. For the handler of a crash. */
void load_listener_abandon(void);

/* The value for LOAD_SOCKET_VARIABLE. The caller frees it. */
char *load_listener_address(const LoadListener *listener);

/* Readable while a process waits. */
int load_listener_fd(const LoadListener *listener);

/* Serves some of the waiting processes, and never blocks. */
void load_listener_serve(LoadListener *listener, LoadHandler *handle, void *context);
