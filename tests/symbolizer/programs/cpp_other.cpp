#include "cpp_shared.h"

void other_unit()
{
    grid::Cell cell;
    cell += 2;
    grid::stencil(1.0f);
    grid::stencil(1.0);
    grid::internal(cell, 2);
}
