/* Where the bodies come from. */
#ifndef HR_BENCH_NBODY_STARTS_H
#define HR_BENCH_NBODY_STARTS_H

#include "bench/files/bodies_file.h"
#include "bench/nbody/nbody.h"

typedef enum { HR_START_PLUMMER, HR_START_UNIFORM, HR_START_GALAXIES, HR_STARTS } hr_start;

extern const char *const hr_start_names[HR_STARTS];

/* Makes this rank's share of bench->size bodies, of mass 1 in all, with their centre of mass at
 * rest at the origin. A body depends on its number and the seed, and not on the ranks. */
void hr_start_make(const hr_bench *bench, hr_start start, uint64_t seed, hr_bodies *bodies);

/* This rank's share of a file: every so many bodies, from the one with the rank's number. */
typedef struct {
    HR_ARRAY(hr_particle) own;
    size_t total;
    hr_bodies_state state;
    hr_input_columns columns; /* on rank 0 */
} hr_start_file;

/* Rank 0 alone needs to see the file. */
bool hr_start_file_read(const hr_bench *bench, const char *path, const char *columns,
                        hr_start_file *file, hr_error *error);
void hr_start_file_place(const hr_bench *bench, const hr_start_file *file, hr_bodies *bodies);

/* Rank 0 writes all bodies in the order of their numbers. "{step}" in the pattern is replaced. */
bool hr_snapshot_write(const hr_bench *bench, const char *pattern, const hr_bodies_state *state,
                       const hr_bodies *bodies, hr_error *error);

/* Whether a snapshot could be written, so that a long run does not fail at its end. */
bool hr_snapshot_try(const hr_bench *bench, const char *pattern, hr_error *error);

void hr_bodies_set(hr_bodies *bodies, size_t index, uint64_t id, const hr_particle *body);

#endif
