/* A loop that is inlined from a file named as Rust's library is. */
static inline __attribute__((always_inline)) void for_each(int count, volatile double *sum);

int main(int count, char **words)
{
    volatile double sum = 0;
    for_each(1000 * count, &sum); /* main 1 */
    return words == 0;
}

#line 700 "/rustc/0123abcd/library/core/src/iter/range.rs"
static inline void for_each(int count, volatile double *sum)
{
    for (int i = 0; i < count; i++)
        *sum += 1;
}
