/* The division of a whole number in proportion to weights, so that the portions add up to the number exactly. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t amount, weight; /* What is left to deal out, and the weight left to claim it. */
} Portions;

static inline uint64_t portions_take(Portions *portions, uint64_t weight)
{
    if (weight == 0)
        return 0;
    uint64_t portion =
        weight >= portions->weight
            ? portions->amount
            : (uint64_t)(((unsigned __int128)portions->amount * weight + portions->weight / 2) / portions->weight);
    portions->amount -= portion;
    portions->weight -= weight < portions->weight ? weight : portions->weight;
    return portion;
}
