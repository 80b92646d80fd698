/* Spends its time in sin, for which -Ofast calls the vector form. */
#include <math.h>
#include <stdio.h>

int main(void)
{
    double sum = 0;
    for (int i = 0; i < 12000000; i++)
        sum += sin(i * 1e-4);
    printf("%.6f\n", sum);
    return 0;
}
