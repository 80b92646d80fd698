// Overloads, a template and a constructor, for names in gmon.out.
#include <cstdlib>

static volatile long sink;

namespace fluid
{
template <typename T> struct Solver {
    explicit Solver(long rounds_) : rounds(rounds_)
    {
    }
    void step(int)
    {
        for (long i = 0; i < rounds; i++)
            sink = sink + i;
    }
    void step(double)
    {
        step(1);
    }
    long rounds;
};
} // namespace fluid

int main(int argc, char **argv)
{
    fluid::Solver<float> solver(argc > 1 ? std::atol(argv[1]) : 10000000);
    for (int i = 0; i < 3; i++)
        solver.step(i);
    solver.step(0.5);
}
