/* The hottest functions of the last 5 s: the report's analysis, run on the batches of a running sampler. Not
 * thread-safe. */
#pragma once
#include <stdbool.h>

#include "symbolizer/namer.h"

enum { TOP_MAX_FUNCTIONS = 100, TOP_NAME_CHARACTERS = 250, TOP_TEXT_SIZE = 4 * TOP_NAME_CHARACTERS + 1 };

/* It holds no pointer, so that it can pass between processes. Its text is fit to show. */
typedef struct {
    double window_seconds, cpu_seconds; /* Of the window that the list covers. */
    double cpus_busy;                   /* Since the last list. */
    uint64_t samples, lost_samples;
    bool by_ptrace;
    char notice[TOP_TEXT_SIZE];
    unsigned count;
    struct {
        double self, total; /* Shares of the CPU time. */
        char name[TOP_TEXT_SIZE], module[TOP_TEXT_SIZE];
    } functions[TOP_MAX_FUNCTIONS];
} HotList;

typedef struct TopFunctions TopFunctions;

/* It follows `pid` and its descendants from now on, for the life of this process. */
TopFunctions *top_functions_create(uint32_t pid, Namer *namer);

/* `batch` has what was sampled from the previous batch until now. Naming its frames may take long. */
void top_functions_list(TopFunctions *functions, const Profile *batch, HotList *list);

/* Makes `text` fit to show, and cuts it to fit one of the list's texts. */
void hot_list_set_text(char *field, const char *text);
