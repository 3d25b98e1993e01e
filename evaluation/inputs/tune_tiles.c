/* Tiled loops for the search of `tune`. Usage: tune_tiles product|transpose ROWS COLUMNS REPEATS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = 512, SIDE = 1024 };

static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];

/* A lower triangular matrix times a full one, so that later rows take longer. */
static void product(int rows, int columns)
{
#pragma omp parallel for schedule(runtime)
    for (int top = 0; top < ORDER; top += rows)
        for (int left = 0; left < ORDER; left += columns)
            for (int k = 0; k < top + rows; k++)
                for (int i = k > top ? k : top; i < top + rows; i++)
                    for (int j = left; j < left + columns; j++)
                        c[i * ORDER + j] += a[i * ORDER + k] * b[k * ORDER + j];
}

static void transpose(int rows, int columns)
{
#pragma omp parallel for collapse(2) schedule(runtime)
    for (int top = 0; top < SIDE; top += rows)
        for (int left = 0; left < SIDE; left += columns)
            for (int i = top; i < top + rows; i++)
                for (int j = left; j < left + columns; j++)
                    c[j * SIDE + i] += a[i * SIDE + j];
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    for (int i = 0; i < SIDE * SIDE; i++)
        a[i] = b[i] = i % 7;
    void (*kernel)(int, int) = strcmp(argv[1], "product") == 0 ? product : transpose;
    for (long repeat = strtol(argv[4], NULL, 10); repeat > 0; repeat--)
        kernel((int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
    printf("%g\n", c[SIDE + 1]);
    return 0;
}
