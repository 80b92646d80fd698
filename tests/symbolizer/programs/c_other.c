/* The detour checks that one file gets one path. */
#include "../programs/c_shared.h"

static OUT_OF_LINE void twin(void)
{
    PROBE("twin");
}

void other_unit(void)
{
    everywhere();
    twin();
    PROBE("other_unit");
}
