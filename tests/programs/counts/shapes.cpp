// Overloads, a template, a constructor and destructor, and exceptions that pass through a function.
#include <stdexcept>

#include "../spin.h"

namespace geometry
{
static volatile int sink;

struct Shape {
    NOINLINE Shape()
    {
        sink = 1;
    }
    NOINLINE virtual ~Shape()
    {
        sink = 2;
    }
};

NOINLINE void scale(int factor)
{
    sink = factor;
}
NOINLINE void scale(double factor)
{
    sink = static_cast<int>(factor);
}

template <typename T> NOINLINE void check(T value)
{
    if (value % 2)
        throw std::runtime_error("odd");
    sink = 3;
}

NOINLINE void pass(int value)
{
    Shape shape;
    check(value);
}
} // namespace geometry

int main()
{
    for (int i = 0; i < 10; i++) {
        try {
            geometry::pass(i);
            geometry::scale(i);
        } catch (const std::runtime_error &) {
        }
        geometry::scale(i / 2.0);
        geometry::Shape *volatile shape = new geometry::Shape;
        delete shape;
    }
}
