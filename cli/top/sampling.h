/* The display's end of the sampling worker (worker.h). It starts a new worker when one ends before the program. */
#pragma once
#include "cli/top/worker.h"

typedef struct TopSampling TopSampling;

/* Borrows `options`. NULL after a message, if the process that the options name cannot be watched. */
TopSampling *top_sampling_start(const TopOptions *options);

/* Returns once the program has been let go of, or after a few seconds. */
void top_sampling_stop(TopSampling *sampling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TopSampling, top_sampling_stop)

/* Asks for a new list, unless one is on its way. False if none will come. */
bool top_sampling_ask(TopSampling *sampling);

typedef enum {
    SAMPLING_NO_NEWS,
    SAMPLING_NEW_LIST,
    SAMPLING_BEGUN_AGAIN, /* A new worker: it has no samples yet, and the last request is lost. */
} SamplingNews;

/* Call `receive` when the descriptor, which changes and may be -1, is readable. */
int top_sampling_fd(const TopSampling *sampling);
SamplingNews top_sampling_receive(TopSampling *sampling);

/* The latest list, which is empty at first. Borrowed. */
const HotList *top_sampling_list(const TopSampling *sampling);

bool top_sampling_program_has_ended(const TopSampling *sampling);
