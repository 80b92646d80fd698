#pragma once
#include "probe.h"

#ifdef __cplusplus
namespace grid
{
template <typename T> INLINED void stencil(T)
{
    PROBE(sizeof(T) == sizeof(float) ? "grid::stencil<float>" : "grid::stencil<double>");
}

struct Cell {
    INLINED Cell()
    {
        PROBE("grid::Cell::Cell");
    }
    INLINED void operator+=(int) const
    {
        PROBE("grid::Cell::operator+=");
    }
};

static INLINED void internal(const Cell &, unsigned long)
{
    PROBE("grid::internal");
}
} // namespace grid

void other_unit();
#endif
