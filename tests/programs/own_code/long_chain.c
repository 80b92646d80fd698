/* Its time is in two functions, at the end of a long chain of calls. */
#include "../spin.h"

#define LEAF(name, ms)                                                                                                 \
    NOINLINE static void name(void)                                                                                    \
    {                                                                                                                  \
        spin(ms);                                                                                                      \
    }
#define LINK(name, next)                                                                                               \
    NOINLINE static void name(void)                                                                                    \
    {                                                                                                                  \
        next();                                                                                                        \
        KEEP_FRAME();                                                                                                  \
    }
#define FIVE_LINKS(name, next)                                                                                         \
    LINK(name##4, next) LINK(name##3, name##4) LINK(name##2, name##3) LINK(name##1, name##2) LINK(name, name##1)

LEAF(heavy, 200)
LEAF(light, 100)

NOINLINE static void forks(void)
{
    heavy();
    light();
    KEEP_FRAME();
}

FIVE_LINKS(e, forks)
FIVE_LINKS(d, e)
FIVE_LINKS(c, d)
FIVE_LINKS(b, c)
FIVE_LINKS(a, b)

int main(void)
{
    a();
    KEEP_FRAME();
    return 0;
}
