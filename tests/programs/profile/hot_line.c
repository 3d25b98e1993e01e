/* Spends its time on one line, whose FLOPs are known, two calls deep. Writes 6 bytes to
 * the file named, if it can. */
#include <headroom.h>
#include <stdio.h>

enum { TRIPS = 1000, CALLS = 40000 };

__attribute__((noinline)) double relax(double x)
{
    for (int i = 0; i < TRIPS; i++)
        x = x * 0.5 + 1; /* hot: </script><img src=x onerror="alert(1)"> &amp; */
    return x;
}

__attribute__((noinline)) double sweep(double x)
{
    for (int i = 0; i < CALLS; i++)
        x = relax(x) + 1;
    return x;
}

int main(int argc, char **argv)
{
    headroom_begin("<b id=x>");
    volatile double x = sweep(argc);
    headroom_end("<b id=x>");
    FILE *file = argc > 1 ? fopen(argv[1], "w") : NULL;
    return file && (fprintf(file, "%.3f\n", x) < 0 || fclose(file) != 0);
}
