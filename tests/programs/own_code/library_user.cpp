// Spends the given milliseconds in each of a header's template, the C library, its own inlined code, and a hash.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "../spin.h"

NOINLINE int compare_keys(const void *a, const void *b)
{
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

NOINLINE void sorts(double ms)
{
    std::vector<int> keys(5000);
    for (double end = thread_ms() + ms; thread_ms() < end;) {
        for (int &key : keys)
            key = (key * 31 + static_cast<int>(&key - keys.data())) % 9973;
        std::sort(keys.begin(), keys.begin() + 4000); // SORT
        qsort(&keys[4000], 1000, sizeof(int), compare_keys);
    }
}

NOINLINE void formats(double ms)
{
    char text[64];
    for (double end = thread_ms() + ms; thread_ms() < end;)
        for (int i = 0; i < 1000; i++)
            snprintf(text, sizeof text, "%.17g", end + i); // FORMAT
}

struct Milliseconds {
    double count;
};

template <> struct std::hash<Milliseconds> {
    NOINLINE size_t operator()(Milliseconds ms) const
    {
        spin(ms.count);
        return 0;
    }
};

NOINLINE void computes(double ms)
{
    spin(ms); // SPIN
}

int main(int argc, char **argv)
{
    std::thread([=] {
        sorts(atof(argv[1]));
        KEEP_FRAME();
    }).join();
    formats(atof(argv[2]));
    computes(atof(argv[3]));
    return argc > 4 && std::hash<Milliseconds>()({atof(argv[4])});
}
