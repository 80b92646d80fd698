/* The OpenMP shape of each stack: which regions it is in, and whether it is in the program, waiting, or in the
 * runtime's own work. A stripped runtime's functions have no names, so what they do is learned from all the stacks
 * together. */
#pragma once
#include "report/code/openmp_code.h"
#include "report/passes/stack_editor.h"

typedef enum {
    PLACE_START_UP,
    PLACE_PROGRAM,
    PLACE_RUNTIME,
    PLACE_BENEATH_RUNTIME, /* The C library and the kernel, on the runtime's behalf. */
} OpenmpPlace;

/* A stack's stay in one region. `body` and `callee` are OpenmpFunction identities, or 0 if the stack ends first. */
typedef struct {
    guint outer;      /* Its stay in the enclosing region, or 0. */
    unsigned level;   /* From 1. */
    ProfileId site;   /* The stack that opened the region; 0 for the region that a worker was woken for. */
    ProfileId body;   /* The first of the program's functions that the runtime called. */
    ProfileId callee; /* The function that the body called. */
    bool body_is_task;
} OpenmpStay;

typedef struct {
    OpenmpPlace place;
    guint stay; /* The innermost. */
    /* Of the runtime's latest unbroken run of frames: its first and last, as stacks, and their number. */
    ProfileId entry, last;
    unsigned depth;
    bool in_worker : 1;
    bool has_called_back : 1;      /* The runtime has called the program. */
    bool is_body : 1, is_task : 1; /* This frame is what the runtime called. */
    bool opens_region : 1;         /* This run of the runtime's frames opens a region. */
    bool under_dispatcher : 1;     /* This run has passed a function that calls the program. */
    bool precedes_callee : 1;
    bool waiting : 1;
} OpenmpShape;

/* These bound the work for each sample. Regions nested deeper count as part of the one around them. */
enum { MAX_SITE_BODIES = 8, MAX_OPENMP_LEVELS = 4 };

/* What was seen to run in the regions that one instruction opens. */
typedef struct {
    ProfileId bodies[MAX_SITE_BODIES]; /* Identities, tasks included; 0 after the last. */
    ProfileId body_frame;              /* Of the first body that is not a task. */
    bool several_bodies;
} OpenmpSite;

typedef struct {
    const OpenmpCode *code;
    const StackEditor *editor;
    ProfileId stack_count;
    OpenmpShape *stacks; /* by id */
    GArray *stays;       /* OpenmpStay, from 1 */
    GHashTable *sites;   /* frame -> OpenmpSite */
    bool *is_region;     /* by identity: a worker ran it as a region's body */
} OpenmpShapes;

/* For the stacks that exist now. */
OpenmpShapes *openmp_shapes_create(Pool *pool, const Profile *profile, const OpenmpCode *code,
                                   const StackEditor *editor);

static inline const OpenmpStay *openmp_shapes_stay(const OpenmpShapes *shapes, guint stay)
{
    return &g_array_index(shapes->stays, OpenmpStay, stay);
}

/* All zero for a stack outside any region. */
const OpenmpStay *openmp_shapes_outermost_stay(const OpenmpShapes *shapes, ProfileId stack);

const OpenmpSite *openmp_shapes_site(const OpenmpShapes *shapes, const OpenmpStay *stay);

/* Sets `waiting`, as the last step of making the shapes. */
void openmp_shapes_find_waits(OpenmpShapes *shapes, const Profile *profile);
