#include "cpp_shared.h"

namespace
{
INLINED void overloaded(int)
{
    PROBE("(anonymous namespace)::overloaded");
}

INLINED void overloaded(const char *)
{
    PROBE("(anonymous namespace)::overloaded");
}

struct Hidden {
    OUT_OF_LINE void get()
    {
        PROBE("(anonymous namespace)::Hidden::get");
    }
    OUT_OF_LINE void get() const
    {
        PROBE("(anonymous namespace)::Hidden::get");
    }
};
} // namespace

OUT_OF_LINE void with_lambdas(int)
{
    auto first = [](int) OUT_OF_LINE { PROBE("with_lambdas::*::operator()"); };
    auto second = [](int) { PROBE("with_lambdas::*::operator()"); };
    first(opaque);
    second(opaque);
}

static OUT_OF_LINE void parallel(double)
{
    PROBE("parallel");
#pragma omp parallel num_threads(1)
    PROBE("parallel");
}

int main()
{
    PROBE("main");
    void (*volatile stencil)(float) = grid::stencil<float>;
    void (*volatile internal)(const grid::Cell &, unsigned long) = grid::internal;
    void (*volatile by_number)(int) = overloaded;
    grid::Cell cell;
    stencil(1);
    internal(cell, 1);
    by_number(1);
    overloaded(1);
    overloaded("");
    cell += 1;
    Hidden hidden;
    hidden.get();
    static_cast<const Hidden &>(hidden).get();
    with_lambdas(opaque);
    parallel(opaque);
    other_unit();
}
