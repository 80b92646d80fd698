/* Counts calls during a recording: through the program's hooks, and through breakpoints for --count. What cannot be
 * counted gets a notice, and the program runs regardless. */
#pragma once
#include "cli/record/options.h"

typedef struct CallCounting CallCounting;

/* Before the sampler, which takes what lockable memory is left. Borrows `options`. */
CallCounting *call_counting_create(const RecordOptions *options, SamplerOutput output);
void call_counting_destroy(CallCounting *counting);

/* For a program that gpprof starts, in this order. The first takes and returns its environment. */
char **call_counting_prepare(CallCounting *counting, char **environment);
void call_counting_before_exec(CallCounting *counting, pid_t pid);
void call_counting_after_exec(CallCounting *counting);

/* For one that runs already. False if a function cannot be counted. */
bool call_counting_attach(CallCounting *counting, pid_t pid, GError **error);

/* `sampler` may be NULL. */
void call_counting_watch(CallCounting *counting, Sampler *sampler);

bool call_counting_is_on(const CallCounting *counting);

/* Readable when the sampler's descriptor is, and when it is time to collect for another reason; or -1. */
int call_counting_fd(const CallCounting *counting);

/* Calls from before this are left out. */
void call_counting_start(CallCounting *counting);

/* Call it often; processes may be waiting for it. */
void call_counting_collect(CallCounting *counting);

/* These bring the rows up to date. */
void call_counting_save(CallCounting *counting);
void call_counting_finish(CallCounting *counting);
