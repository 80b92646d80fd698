/* The loops of one profile, by frame. A frame is looked up by its module and address, so a pass's copies are found. */
#pragma once
#include "base/pool.h"
#include "profile/profile.h"

/* What the profile's tables say of one loop of the machine code. */
typedef struct MachineLoop {
    const LoopRow *row;
    const struct MachineLoop *parent;
    const LocationRow *location;               /* Of the loop's frame, in the function that the loop belongs to. */
    uint32_t first_line, last_line, test_line; /* 0 if not known. */
    uint64_t address, end_address;             /* Around all its code. */
} MachineLoop;

typedef struct {
    MachineLoop *loops;           /* By id. */
    const MachineLoop **by_frame; /* The innermost; NULL if there is none. */
} LoopIndex;

/* It holds while the profile gets no new rows. */
LoopIndex loop_index_of(Pool *pool, const Profile *profile);
