/* What an instruction of any processor does to the flow of control. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_TRAP,
} Flow;

typedef struct {
    Flow flow;
    uint8_t length;
    bool is_padding;
    uint32_t operation; /* What register allocation and placement leave alone. */
    int64_t distance;   /* Of a direct branch, jump or call: from the instruction's end to its target. */
} FlowStep;

static inline bool flow_jumps(const FlowStep *step)
{
    return step->flow == FLOW_BRANCH || step->flow == FLOW_JUMP;
}
