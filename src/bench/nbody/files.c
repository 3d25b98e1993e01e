/* Bodies to and from a file, through rank 0, a batch at a time. */
#include "base/file.h"
#include "base/sort.h"
#include "bench/nbody/starts.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 4096, BODY_BYTES = 200 };

typedef struct {
    const hr_bench *bench;
    hr_start_file *file;
    size_t count;
    hr_particle batch[BATCH];
} dealer;

/* Returns whether more follow. */
static bool batch_deal(dealer *self)
{
    const hr_ranks *ranks = self->bench->ranks;
    hr_ranks_broadcast(ranks, &self->count, sizeof self->count, 0);
    hr_ranks_broadcast(ranks, self->batch, self->count * sizeof *self->batch, 0);
    for (size_t i = 0; i < self->count; i++)
        if (self->file->total++ % (size_t)ranks->count == (size_t)ranks->rank)
            HR_PUSH(self->file->own, self->batch[i]);
    bool full = self->count == BATCH;
    self->count = 0;
    return full;
}

static bool body_take(void *context, const hr_particle *body)
{
    dealer *self = context;
    self->batch[self->count++] = *body;
    if (self->count == BATCH)
        batch_deal(self);
    return (double)self->file->own.count * BODY_BYTES <= self->bench->memory_bytes;
}

bool hr_start_file_read(const hr_bench *bench, const char *path, const char *columns,
                        hr_start_file *file, hr_error *error)
{
    dealer *self = hr_allocate(1, sizeof *self);
    self->bench = bench;
    self->file = file;
    hr_bodies_request asked = {
        .path = path, .columns = columns, .take = body_take, .context = self};
    bool ok =
        bench->ranks->rank || hr_bodies_file_read(&asked, &file->state, &file->columns, error);
    while (batch_deal(self))
        continue;
    free(self);
    hr_ranks_broadcast(bench->ranks, &file->state, sizeof file->state, 0);
    return hr_ranks_agree(bench->ranks, ok, error);
}

void hr_start_file_place(const hr_bench *bench, const hr_start_file *file, hr_bodies *bodies)
{
    hr_bodies_resize(bodies, file->own.count);
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < bodies->count; i++)
        hr_bodies_set(bodies, i, i * (size_t)bench->ranks->count + (size_t)bench->ranks->rank,
                      &file->own.items[i]);
}

typedef struct {
    uint64_t id;
    size_t index;
} place;

typedef struct {
    uint64_t id;
    hr_particle body;
} numbered;

static numbered body_get(const hr_bodies *bodies, size_t i)
{
    double *const *x = bodies->position, *const *v = bodies->velocity;
    return (numbered){bodies->id[i],
                      {bodies->mass[i], {x[0][i], x[1][i], x[2][i]}, {v[0][i], v[1][i], v[2][i]}}};
}

/* `out` is NULL but on rank 0. */
static void bodies_write(const hr_bench *bench, const hr_bodies *bodies, FILE *out)
{
    place *order = hr_allocate(bodies->count + 1, sizeof *order);
    for (size_t i = 0; i < bodies->count; i++)
        order[i] = (place){bodies->id[i], i};
    HR_SORT_ITEMS(body, order, bodies->count, body->id);
    numbered *own = hr_allocate(BATCH, sizeof *own), *all = hr_allocate(BATCH, sizeof *all);
    size_t *counts = hr_allocate((size_t)bench->ranks->count, sizeof *counts);
    for (size_t first = 0, next = 0; first < bench->size; first += BATCH) {
        size_t count = 0, total = bench->size - first < BATCH ? bench->size - first : BATCH;
        while (next < bodies->count && order[next].id < first + BATCH)
            own[count++] = body_get(bodies, order[next++].index);
        hr_ranks_allgather(bench->ranks, &count, counts, sizeof count);
        hr_ranks_allgatherv(bench->ranks, own, all, counts, sizeof *own);
        for (size_t i = 0; i < total; i++)
            own[all[i].id - first] = all[i];
        for (size_t i = 0; out && i < total; i++)
            hr_body_write(out, &own[i].body);
    }
    free(counts);
    free(all);
    free(own);
    free(order);
}

static char *snapshot_path(const char *pattern, double step)
{
    const char *mark = strstr(pattern, "{step}");
    return mark ? hr_string_format("%.*s%06.0f%s", (int)(mark - pattern), pattern, step,
                                   mark + strlen("{step}"))
                : hr_string_copy(pattern);
}

bool hr_snapshot_try(const hr_bench *bench, const char *pattern, hr_error *error)
{
    char *path = snapshot_path(pattern, 0);
    bool ok = bench->ranks->rank || hr_draft_try(path, error);
    free(path);
    return hr_ranks_agree(bench->ranks, ok, error);
}

bool hr_snapshot_write(const hr_bench *bench, const char *pattern, const hr_bodies_state *state,
                       const hr_bodies *bodies, hr_error *error)
{
    char *path = snapshot_path(pattern, state->step);
    hr_draft file = {0};
    bool ok = hr_ranks_agree(bench->ranks, bench->ranks->rank || hr_draft_open(&file, path, error),
                             error);
    if (file.out)
        hr_bodies_head_write(file.out, state);
    if (ok)
        bodies_write(bench, bodies, file.out);
    ok = ok && (!file.out || hr_draft_keep(&file, error));
    free(path);
    return hr_ranks_agree(bench->ranks, ok, error);
}
