#include "probe.h"

template <typename T> T sum(int count)
{
    T total = 0;
    PROBE(sizeof(T) == sizeof(float) ? "sum<float>" : "sum<double>");
#pragma omp parallel for reduction(+ : total) num_threads(1)
    for (int i = 0; i < count; i++)
        total += PROBE(sizeof(T) == sizeof(float) ? "sum<float>" : "sum<double>");
    return total;
}

static void nested(int count)
{
    PROBE("nested");
#pragma omp parallel num_threads(1)
    {
        PROBE("nested");
#pragma omp parallel num_threads(1)
        PROBE("nested");
#pragma omp task firstprivate(count)
        opaque = count * PROBE("nested");
    }
}

/* Inlined into a loop, ahead of which the region's address is taken. */
static void step()
{
    PROBE("step");
#pragma omp parallel num_threads(1)
    PROBE("step");
}

struct Grid {
    void relax(int count);
};

void Grid::relax(int count)
{
    auto sweep = [](int) {
        PROBE("Grid::relax::*::operator()");
#pragma omp parallel num_threads(1)
        PROBE("Grid::relax::*::operator()");
    };
    sweep(count);
    PROBE("Grid::relax");
#pragma omp taskloop
    for (int i = 0; i < count; i++)
        PROBE("Grid::relax");
#pragma omp parallel if (count < 0)
    PROBE("Grid::relax");
}

int main()
{
    nested(opaque);
    for (int i = 0; i < opaque; i++)
        step();
    Grid().relax(opaque);
    return sum<float>(opaque) + sum<double>(opaque) != 2;
}
