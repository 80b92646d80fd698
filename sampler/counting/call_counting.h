/* The counting of calls during a recording: through the program's hooks, and through breakpoints for --count. What
 * cannot be counted gets a notice, and the program runs regardless. */
#pragma once
#include "base/system/library_lists.h"
#include "sampler/sink/sample_sink.h"

typedef struct CallCounting CallCounting;

/* AUTO loads the hooks if the command is seen to lead to code that calls them. */
typedef enum { HOOKS_AUTO, HOOKS_ON, HOOKS_OFF } HookChoice;

/* The lists are borrowed, and ended by NULL. */
typedef struct {
    char *const *command;   /* NULL for a process that runs already. */
    char *const *functions; /* The functions to count by breakpoints. */
    HookChoice hooks;
    bool program_sets_window;
} CountingOptions;

/* Call it before the sampler is made, which takes what lockable memory is left. */
CallCounting *call_counting_create(CountingOptions options, SamplerOutput output);
void call_counting_destroy(CallCounting *counting);

/* For a program that gpprof starts, in this order. call_counting_prepare takes and returns the environment. */
char **call_counting_prepare(CallCounting *counting, char **environment, LibraryLists *libraries);
void call_counting_before_exec(CallCounting *counting, pid_t pid);
void call_counting_after_exec(CallCounting *counting);

/* In place of those three, for a process that runs already. False if a function cannot be counted. */
bool call_counting_attach(CallCounting *counting, pid_t pid, GError **error);

/* A CodeWatcher for the sampler, with the CallCounting as its context. It finds code that ran uncounted. */
void call_counting_note_code(void *context, uint32_t pid, CodeEvent event, Binary *binary);

/* Makes call_counting_fd stand for the sampler's descriptor too. */
void call_counting_share_fd(CallCounting *counting, int sampler_fd);

bool call_counting_is_on(const CallCounting *counting);

/* Readable when the sampler's descriptor is, and when it is time to collect for another reason; or -1. */
int call_counting_fd(const CallCounting *counting);

/* Calls from before this moment are left out. */
void call_counting_start(CallCounting *counting);

/* Call it often; processes may be waiting for it. */
void call_counting_collect(CallCounting *counting);

/* These bring the rows up to date. */
void call_counting_save(CallCounting *counting);
void call_counting_finish(CallCounting *counting);
