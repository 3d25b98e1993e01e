/* A program before and, with -DEDITED, after an edit. It exits with its argument. */
#include <stdlib.h>

static volatile double cell = 1;

#ifdef EDITED
__attribute__((noinline)) static void added(void)
{
    for (int i = 0; i < 50; i++)
        cell = cell + 1;
}

__attribute__((noinline)) static void solve(void)
{
    for (int i = 0; i < 70; i++)
        cell = cell + 1;
    for (int i = 0; i < 1000; i++)
        cell = cell + 1;
    for (int i = 0; i < 300000; i++)
        cell = cell * 0.5 + 1;
    added();
}
#else
__attribute__((noinline)) static void removed(void)
{
    for (int i = 0; i < 9000; i++)
        cell = cell + 1;
}

__attribute__((noinline)) static void solve(void)
{
    for (int i = 0; i < 1000; i++)
        cell = cell + 1;
    for (int i = 0; i < 200000; i++)
        cell = cell * 0.5 + 1;
    removed();
}
#endif

int main(int argc, char **argv)
{
    solve();
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
