/* The OpenMP shape of each stack: which regions it is in, and whether it is in the program, waiting, or in the
 * runtime's own work. A stripped runtime's functions have no names, so what they do is learned from all the stacks
 * together.
 *
 * An entry is the stack of the first of an unbroken run of the runtime's frames. A region is known by the entry that
 * opens it, whose caller is its site. */
#pragma once
#include "report/code/openmp_code.h"

typedef enum {
    PLACE_START_UP,
    PLACE_PROGRAM,
    PLACE_RUNTIME,
    PLACE_BENEATH_RUNTIME, /* The C library and the kernel, on the runtime's behalf. */
} OpenmpPlace;

typedef struct {
    OpenmpPlace place;
    /* Of the runtime's latest run of frames: its first and last, as stacks, and how many are not gpprof's. */
    ProfileId entry, last;
    unsigned depth;
    ProfileId openers_entry;                    /* In a worker, where its opener entered the runtime; or 0. */
    ProfileId innermost_entry, outermost_entry; /* Of the regions that it is in; or 0. */
    ProfileId body;    /* The identity of the first function that the runtime called in the innermost region; or 0. */
    bool is_joint : 1; /* This frame is the label between an opener's frames and a worker's. */
    bool is_cut : 1;
    bool in_worker : 1, lacks_opener : 1, in_inner_team : 1;
    bool has_called_back : 1;      /* The runtime has called the program, in this thread. */
    bool is_body : 1, is_task : 1; /* This frame is what the runtime called. */
    bool in_task : 1;
    bool opens_region : 1;     /* This run of the runtime's frames opens a region, or wakes a worker. */
    bool under_dispatcher : 1; /* This run has passed a function that calls the program. */
    bool waiting : 1;
} OpenmpShape;

/* What was seen to run in the regions that one instruction opens. */
typedef struct {
    ProfileId body_frame; /* Of the first body that is not a task. */
    bool several_bodies;
} OpenmpSite;

typedef struct {
    const OpenmpCode *code;
    ProfileId stack_count;
    OpenmpShape *stacks; /* by id */
    GHashTable *sites;   /* frame -> OpenmpSite */
    bool *is_region;     /* by identity: a worker ran it as a region's body */
} OpenmpShapes;

/* For the stacks that exist now. */
OpenmpShapes *openmp_shapes_create(Pool *pool, const Profile *profile, const OpenmpCode *code);

/* Sets `waiting`, as the last step of making the shapes. */
void openmp_shapes_find_waits(OpenmpShapes *shapes, const Profile *profile);
