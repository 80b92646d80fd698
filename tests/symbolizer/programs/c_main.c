#include "c_shared.h"

static INLINED void leaf(void)
{
    PROBE("leaf");
}

static INLINED void middle(void)
{
    leaf(); /* The call of leaf. */
}

static OUT_OF_LINE void outer(void)
{
    middle(); /* The call of middle. */
}

static OUT_OF_LINE void twin(void)
{
    PROBE("twin");
}

static OUT_OF_LINE int cloned(int constant, int unused)
{
    (void)unused;
    PROBE("cloned");
    return constant * opaque;
}

OUT_OF_LINE void has_cold_part(void)
{
    PROBE("has_cold_part");
    if (opaque)
        PROBE_RARELY("has_cold_part");
}

static OUT_OF_LINE void parallel(void)
{
    PROBE("parallel");
#pragma omp parallel num_threads(1)
    PROBE("parallel");
}

int main(void)
{
    void (*volatile out_of_line)(void) = everywhere;
    out_of_line();
    everywhere();
    outer();
    twin();
    has_cold_part();
    parallel();
    other_unit();
    return cloned(7, opaque) != 7;
}
