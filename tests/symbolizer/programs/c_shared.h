#pragma once
#include "probe.h"

static INLINED void everywhere(void)
{
    PROBE("everywhere");
}

void other_unit(void);
