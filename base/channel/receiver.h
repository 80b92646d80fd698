/* gpprof's end of the channel: a private folder, and the rings that appear in it. Not thread-safe. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/channel/ring.h"

typedef struct Receiver Receiver;

/* What the receiver calls. `stream` is whatever `open` returned for that ring. */
typedef struct {
    void *context;
    /* The sender's attachments are the files `stem`.KEY, with KEY in hexadecimal. */
    void *(*open)(void *context, uint32_t pid, const char *stem);
    /* `payload` is a private, aligned copy, followed by a NUL that `size` does not count. */
    void (*record)(void *stream, uint32_t type, const void *payload, size_t size);
    void (*close)(void *stream, uint64_t lost_records);
} ReceiverHandler;

/* Makes the folder inside `parent`. NULL, with errno set, if it cannot. */
Receiver *receiver_create(const char *parent, ReceiverHandler handler);

/* Hands over what is left, closes every stream and removes the folder. */
void receiver_destroy(Receiver *receiver);

/* The value for CHANNEL_FOLDER_VARIABLE. */
const char *receiver_folder(const Receiver *receiver);

/* Hands over each ring's whole records in order, and closes the streams of processes that have ended. */
void receiver_poll(Receiver *receiver);

/* The number of senders that could not make a ring, or made one of another version. */
unsigned receiver_count_unusable(Receiver *receiver);
