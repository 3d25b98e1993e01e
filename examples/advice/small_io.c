/* A file written one number at a time.
 * before: -O2
 * after:  -O2 -DFIXED */
#include "example.h"

KERNEL void save(FILE *file, const double *x, int count)
{
    for (int i = 0; i < count; i++) {
        if (fwrite(&x[i], sizeof *x, 1, file) != 1)
            abort();
#ifndef FIXED
        if (fflush(file))
            abort();
#endif
    }
}

int main(int argc, char **argv)
{
    enum { N = 1024 };
    double *x = numbers(N);
    FILE *file = tmpfile();
    if (!file)
        return 1;
    for (long r = repeats(argc, argv, 800); r > 0; r--)
        save(file, x, N);
    return result((double)ftell(file));
}
