/* Loops that read, write, copy and do a triad as fast as the level that holds their data allows.
 *
 * Usage: level_limits read|write|copy|triad BYTES SECONDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined __AVX512F__
typedef double vec __attribute__((vector_size(64)));
#elif defined __AVX__
typedef double vec __attribute__((vector_size(32)));
#else
typedef double vec __attribute__((vector_size(16)));
#endif

enum { GROUP = 8, PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, CALL_BYTES = 256 << 20 };

typedef void kernel(vec *a, const vec *b, const vec *c, size_t count, size_t passes);

#define KERNEL(name, value, stores)                                                                \
    __attribute__((noipa)) static void name(vec *a, const vec *b, const vec *c, size_t count,      \
                                            size_t passes)                                         \
    {                                                                                              \
        (void)b, (void)c;                                                                          \
        for (size_t pass = 0; pass < passes; pass++)                                               \
            for (size_t first = 0; first < count; first += GROUP) {                                \
                vec results[GROUP];                                                                \
                _Pragma("GCC unroll 8") for (size_t k = 0, i = first; k < GROUP; k++, i++)         \
                    results[k] = value;                                                            \
                _Pragma("GCC unroll 8") for (size_t k = 0; (stores) && k < GROUP;                  \
                                             k++)((volatile vec *)a)[first + k] = results[k];      \
            }                                                                                      \
    }

KERNEL(read_loop, ((volatile vec *)a)[i], 0)
KERNEL(write_loop, (vec){1}, 1)
KERNEL(copy_loop, b[i], 1)
KERNEL(triad_loop, b[i] + 3 * c[i], 1)

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void repeat(kernel *loop, char *data, size_t bytes, size_t arrays, double time_s)
{
    size_t each = bytes / arrays / PAGE_BYTES * PAGE_BYTES;
    for (double start_s = cpu_s(); cpu_s() < start_s + time_s;)
        loop((vec *)data, (vec *)(data + each), (vec *)(data + 2 * each), each / sizeof(vec),
             1 + CALL_BYTES / bytes);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        kernel *loop;
        size_t arrays;
    } loops[] = {{"read", read_loop, 1},
                 {"write", write_loop, 1},
                 {"copy", copy_loop, 2},
                 {"triad", triad_loop, 3}};
    if (argc != 4)
        return 2;
    size_t bytes = strtoul(argv[2], NULL, 10);
    size_t held_bytes = (bytes / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    char *data = aligned_alloc(HUGE_PAGE_BYTES, held_bytes);
    if (!data)
        return 1;
    madvise(data, held_bytes, MADV_HUGEPAGE);
    memset(data, 0x3f, held_bytes);
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
        if (strcmp(argv[1], loops[i].name) == 0)
            repeat(loops[i].loop, data, bytes, loops[i].arrays, strtod(argv[3], NULL));
    free(data);
    return 0;
}
