/* The host's side of tree.cl. */
#include "bench/device/device.h"
#include "bench/nbody/tree_walk.h"

#include <stdlib.h>

extern const char hr_tree_cl[];

enum { PIECE_BODIES = 32 };

/* The kernel's arguments, in order. The first three and the constants are the same for all. */
enum { NODES, LINKS, POINTS, PIECES, BOXES, CONSTANTS, RESULTS, COUNTS, BUFFERS };

typedef struct {
    uint32_t first, count, next, is_leaf;
} link;

typedef struct {
    uint32_t first, count, node, first_result;
} piece;

typedef struct {
    uint32_t bodies, cells;
} piece_counts;

/* Host memory that is kept from step to step. */
typedef struct {
    void *items;
    size_t bytes, capacity;
} staging;

typedef struct {
    const hr_device *device;
    hr_device_kernel *kernel;
    hr_device_buffer buffers[BUFFERS];
    staging boxes, results, counts;
    HR_ARRAY(piece) pieces;
} worker;

struct hr_tree_device {
    size_t real_bytes;
    staging nodes, links, points, constants;
    size_t count;
    worker *workers;
};

static void staging_resize(staging *room, size_t bytes)
{
    room->items = hr_tree_room(room->items, 0, &room->capacity, bytes, 1);
    room->bytes = bytes;
}

static void real_put(const hr_tree_device *devices, const staging *room, size_t index, double value)
{
    if (devices->real_bytes == sizeof(float))
        ((float *)room->items)[index] = (float)value;
    else
        ((double *)room->items)[index] = value;
}

static double real_get(const hr_tree_device *devices, const staging *room, size_t index)
{
    return devices->real_bytes == sizeof(float) ? ((float *)room->items)[index]
                                                : ((double *)room->items)[index];
}

static void place_put(const hr_tree_device *devices, const staging *room, size_t quad,
                      const double at[3], const double origin[3], double fourth)
{
    for (size_t k = 0; k < 3; k++)
        real_put(devices, room, 4 * quad + k, at[k] - origin[k]);
    real_put(devices, room, 4 * quad + 3, fourth);
}

hr_tree_device *hr_tree_devices_create(const hr_gravity *gravity, hr_error *error)
{
    hr_tree_device *devices = hr_allocate(1, sizeof *devices);
    devices->real_bytes = gravity->precision == HR_FP_F32 ? sizeof(float) : sizeof(double);
    devices->count = gravity->devices->count;
    devices->workers = hr_allocate(devices->count, sizeof *devices->workers);
    bool ok = true;
    for (size_t d = 0; ok && d < devices->count; d++) {
        worker *own = &devices->workers[d];
        own->device = &gravity->devices->items[d];
        own->kernel =
            hr_device_kernel_build(own->device, hr_tree_cl, "tree_walk", gravity->precision, "");
        ok = hr_device_wait(own->device, NULL, error);
    }
    if (hr_ranks_agree(gravity->bench->ranks, ok, error))
        return devices;
    hr_tree_devices_free(devices);
    return NULL;
}

void hr_tree_devices_free(hr_tree_device *devices)
{
    if (!devices)
        return;
    for (worker *own = devices->workers; own < devices->workers + devices->count; own++) {
        hr_device_kernel_free(own->kernel);
        for (int b = 0; b < BUFFERS; b++)
            hr_device_buffer_free(&own->buffers[b]);
        hr_bench_array_free(own->boxes.items);
        hr_bench_array_free(own->results.items);
        hr_bench_array_free(own->counts.items);
        free(own->pieces.items);
    }
    hr_bench_array_free(devices->nodes.items);
    hr_bench_array_free(devices->links.items);
    hr_bench_array_free(devices->points.items);
    hr_bench_array_free(devices->constants.items);
    free(devices->workers);
    free(devices);
}

static void links_stage(hr_tree_device *devices, const hr_tree *tree)
{
    staging_resize(&devices->links, tree->nodes.count * sizeof(link));
    link *links = devices->links.items;
    links[0].next = 0;
    for (size_t n = 0; n < tree->nodes.count; n++) {
        const hr_tree_node *node = &tree->nodes.items[n];
        links[n] = (link){node->first, node->count, links[n].next, node->is_leaf};
        for (uint32_t c = 0; !node->is_leaf && c < node->count; c++)
            links[node->first + c].next = c + 1 < node->count ? node->first + c + 1 : links[n].next;
    }
}

static void tree_stage(hr_tree_device *devices, const hr_tree *tree, const double origin[3])
{
    staging_resize(&devices->nodes, tree->nodes.count * 12 * devices->real_bytes);
    staging_resize(&devices->points, tree->points.count * 4 * devices->real_bytes);
    staging_resize(&devices->constants, 2 * devices->real_bytes);
    real_put(devices, &devices->constants, 0, tree->theta * tree->theta * (1 - HR_TREE_MARGIN));
    real_put(devices, &devices->constants, 1, tree->softening * tree->softening);
    links_stage(devices, tree);
#pragma omp parallel for schedule(static)
    for (size_t n = 0; n < tree->nodes.count; n++) {
        const hr_tree_node *node = &tree->nodes.items[n];
        place_put(devices, &devices->nodes, 3 * n, node->centre, origin, node->radius);
        real_put(devices, &devices->nodes, 12 * n + 4, node->mass);
        for (size_t k = 0; k < 6; k++)
            real_put(devices, &devices->nodes, 12 * n + 5 + k, node->moment[k]);
    }
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < tree->points.count; i++)
        place_put(devices, &devices->points, i, tree->points.items[i].at, origin,
                  tree->points.items[i].mass);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves a double
static void pieces_list(worker *own, const hr_tree *tree, uint32_t index, hr_bench_part part)
{
    const hr_tree_cell *cell = &tree->cells.items[index];
    const hr_tree_node *node = &tree->nodes.items[index];
    for (uint32_t c = 0; cell->count && !cell->is_group && c < node->count; c++)
        pieces_list(own, tree, node->first + c, part);
    if (!cell->is_group || cell->first < part.first || cell->first >= part.first + part.count)
        return;
    for (uint32_t first = cell->first, end = first + cell->count; first < end;
         first += PIECE_BODIES) {
        uint32_t count = end - first < PIECE_BODIES ? end - first : PIECE_BODIES;
        HR_PUSH(own->pieces, (piece){first, count, index, first - (uint32_t)part.first});
    }
}

static void worker_start(hr_tree_device *devices, worker *own, const hr_tree *tree,
                         const double origin[3])
{
    size_t pieces = own->pieces.count, quad_bytes = 4 * devices->real_bytes;
    const piece *last = &own->pieces.items[pieces - 1];
    staging_resize(&own->boxes, 2 * pieces * quad_bytes);
    staging_resize(&own->results, (last->first_result + last->count) * quad_bytes);
    staging_resize(&own->counts, pieces * sizeof(piece_counts));
    for (size_t p = 0; p < pieces; p++) {
        const hr_tree_box *box = &tree->cells.items[own->pieces.items[p].node].box;
        place_put(devices, &own->boxes, 2 * p, box->low, origin, 0);
        place_put(devices, &own->boxes, 2 * p + 1, box->high, origin, 0);
    }
    const staging rooms[BUFFERS] = {
        devices->nodes,  devices->links,
        devices->points, {own->pieces.items, .bytes = pieces * sizeof(piece)},
        own->boxes,      devices->constants,
        own->results,    own->counts};
    hr_device_argument arguments[BUFFERS + 1] = {0};
    for (int b = 0; b < BUFFERS; b++) {
        if (b < RESULTS)
            hr_device_write(own->device, &own->buffers[b], rooms[b].items, rooms[b].bytes);
        else
            hr_device_reserve(own->device, &own->buffers[b], rooms[b].bytes);
        arguments[b] = (hr_device_argument)HR_ARGUMENT(own->buffers[b].handle);
    }
    hr_device_launch(own->device, own->kernel, pieces, PIECE_BODIES, arguments);
    for (int b = RESULTS; b < BUFFERS; b++)
        hr_device_read(own->device, &own->buffers[b], rooms[b].items, rooms[b].bytes);
}

void hr_tree_devices_start(hr_tree_device *devices, const hr_tree_job *job, const double origin[3],
                           const hr_bench_part *parts)
{
    tree_stage(devices, job->tree, origin);
    for (size_t d = 0; d < devices->count; d++) {
        worker *own = &devices->workers[d];
        own->pieces.count = 0;
        pieces_list(own, job->tree, 0, parts[d]);
        if (own->pieces.count)
            worker_start(devices, own, job->tree, origin);
    }
}

static void results_store(const hr_tree_device *devices, const worker *own, const hr_tree_job *job,
                          hr_tree_counts *counts)
{
    double bodies = 0, cells = 0;
#pragma omp parallel for schedule(static) reduction(+ : bodies, cells)
    for (size_t p = 0; p < own->pieces.count; p++) {
        piece from = own->pieces.items[p];
        piece_counts each = ((const piece_counts *)own->counts.items)[p];
        for (size_t i = 0; i < from.count; i++) {
            size_t body = from.first + i, result = 4 * (from.first_result + i);
            for (size_t k = 0; k < 3; k++)
                job->bodies->acceleration[k][body] =
                    real_get(devices, &own->results, result + k) * job->acceleration;
            job->bodies->potential[body] =
                -real_get(devices, &own->results, result + 3) * job->potential;
            job->tree->work.items[body] = hr_tree_work(each.bodies, each.cells);
        }
        bodies += (double)each.bodies * from.count;
        cells += (double)each.cells * from.count;
    }
    counts->bodies += bodies;
    counts->cells += cells;
}

bool hr_tree_devices_finish(hr_tree_device *devices, const hr_tree_job *job, hr_tree_counts *counts,
                            double *busy_s, hr_error *error)
{
    bool ok = true;
    for (size_t d = 0; d < devices->count; d++) {
        ok &= hr_device_wait(devices->workers[d].device, &busy_s[d], error);
        if (ok)
            results_store(devices, &devices->workers[d], job, counts);
    }
    return ok;
}
