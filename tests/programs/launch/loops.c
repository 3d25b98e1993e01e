/* Loops whose branches compilers give other lines. Each is marked for the test. */
#include <stdlib.h>

enum { ROWS = 100 };
double a[ROWS * 256], b[ROWS * 256];

__attribute__((noinline)) void shared_out(int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) { /* shared_out 1 */
        double x = a[i] * a[i] + 1;
        b[i] = x * x + a[i];
        if (b[i] < 0)
            abort();
    }
}

__attribute__((noinline)) void rows(int n)
{
    for (int k = 1; k < ROWS; k++)  /* rows 1 */
        for (int j = 0; j < n; j++) /* rows 2 */
            b[k * n + j] = a[k * n + j] + 2 * a[(k - 1) * n + j];
}

int main(int count, char **words)
{
    for (int repeat = 0; repeat < (count > 2 ? atoi(words[2]) : 2); repeat++) {
        shared_out(4 * atoi(words[1]));
        rows(atoi(words[1]));
    }
    return 0;
}
