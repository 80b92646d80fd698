/* Aborts with 40 MB in use, so that its core takes many sampling periods to write. */
#include <stdlib.h>
#include <string.h>

char used[40 << 20];

int main(void)
{
    memset(used, 1, sizeof used);
    __asm__ volatile("" ::: "memory");
    abort();
}
