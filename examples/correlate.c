/* A floating-point sum, which a compiler may vectorise only if it may also reorder the additions. Try:
 *     cc -O2 -g correlate.c -o correlate-O2 && cc -Ofast -g correlate.c -o correlate-Ofast
 *     gpprof compare ./correlate-O2 ./correlate-Ofast */
#include <stdio.h>
#include <stdlib.h>

enum { PULSE = 4096, DEFAULT_SAMPLES = 100000 };

static void fill_with_noise(float *samples, long count)
{
    unsigned state = 1;
    for (long i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        samples[i] = (float)(state >> 8) / (1 << 23) - 1;
    }
}

static float dot_product(const float *a, const float *b, long count)
{
    float sum = 0;
    for (long i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Finds where in a recording a pulse fits best. The argument is the recording's length. */
int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_SAMPLES;
    float *recording = count > 0 ? calloc(count + PULSE, sizeof *recording) : NULL;
    if (!recording) {
        fprintf(stderr, "cannot make a recording of %ld samples\n", count);
        return 1;
    }
    fill_with_noise(recording, count + PULSE);
    const float *pulse = recording + count / 3;

    long best_offset = 0;
    float best_fit = 0;
    for (long offset = 0; offset < count; offset++) {
        float fit = dot_product(recording + offset, pulse, PULSE);
        if (fit > best_fit) {
            best_fit = fit;
            best_offset = offset;
        }
    }
    printf("best fit %.9g at offset %ld\n", best_fit, best_offset);
    free(recording);
    return 0;
}
