/* The passes that rewrite a profile before it is summed. Each takes a whole profile and leaves one. */
#pragma once
#include "profile/profile.h"

typedef enum {
    /* Stacks become what the program did, with no trace of how it was measured. The runtimes' frames are still there,
     * for the views that ask what a GPU's runtime was doing. */
    STAGE_RESTORE,
    /* Python's functions take the place of the code that runs them. --native leaves this stage out. */
    STAGE_PYTHON,
    /* Stacks become the call paths that a report shows. */
    STAGE_FOLD,
} PassStage;

/* Each stage is run once, in that order. */
void passes_run(Profile *profile, PassStage stage);
