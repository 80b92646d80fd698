/* A process's mappings and threads, as read from /proc and told to a SampleSink. */
#pragma once
#include "sampler/sink/sample_sink.h"

typedef struct {
    uint64_t start, end, file_offset, inode;
    bool executable;
    bool deleted; /* `path` keeps its " (deleted)", since another file may have taken the name. */
    char *path;   /* The caller frees it. Empty for anonymous memory. */
} ProcMapping;

/* One line of /proc/PID/maps, without its newline. It need not be terminated. */
bool proc_parse_mapping(const char *line, size_t size, ProcMapping *mapping);

/* Sends the executable mappings among `lines` of /proc/PID/maps. */
void proc_send_listed_mappings(SampleSink *sink, uint32_t pid, const char *lines);

/* Sends the executable mappings of `pid`, as its live thread `tid` has them. False, with errno set, if it
 * cannot read them. */
bool proc_send_mappings(SampleSink *sink, uint32_t pid, uint32_t tid);

/* Tells `sink` of the process, its uint32_t `tids` and its mappings. Its parent must come first, if at all. */
void proc_send_process(SampleSink *sink, uint32_t pid, const GArray *tids);
