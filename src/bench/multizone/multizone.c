/* Heat diffusing in a slab that is cut into zones. A step exchanges the zones' faces, and then
 * advances each zone by itself, implicitly along z, x and y in turn. */
#include "bench/loops.h"
#include "bench/multizone/slab.h"
#include "bench/multizone/zones.h"

#include <float.h>
#include <stdlib.h>

HR_LOOPS_DECLARE(hr_zone_loops, hr_zone_f64);

enum { LAYERS = HR_ZONE_LAYERS, USUAL_SIZE = 256, USUAL_ZONES = 4, MOST_ZONES = 4096 };

typedef struct {
    hr_workload_options workload;
    hr_tiling zones;
    bool uneven;
} settings;

typedef struct {
    const hr_bench *bench;
    hr_halo_post post;
    hr_slab slab;
    size_t steps;
} problem;

static void multizone_step(void *state)
{
    problem *self = state;
    if (self->steps++ || !hr_bench_planted("multizone")) {
        hr_halo_start(&self->slab.halo);
        hr_halo_finish(&self->slab.halo);
    }
    hr_slab_advance(&self->slab);
}

/* Heat that leaves a zone sideways enters another, so the layers' means take exact implicit steps
 * along z alone. They start as a cosine, which only shrinks. */
static double layer_mean(int z, double steps)
{
    double angle = M_PI / LAYERS;
    return 2 + cos(angle * (z + 0.5)) * pow(1 + HR_ZONE_RATE * (2 - 2 * cos(angle)), -steps);
}

/* To the means it adds a slanting wave, whose sum over a layer is 0. */
static void heat_start(const hr_field *heat, long size)
{
    hr_grid_box box = heat->box;
    double means[LAYERS];
    for (int z = 0; z < LAYERS; z++)
        means[z] = layer_mean(z, 0);
#pragma omp parallel for schedule(static)
    for (long y = box.y; y < box.y + box.height; y++)
        for (long x = 0; x < box.width; x += LAYERS) {
            long column = (box.x + x) / LAYERS;
            double wave = sin(2 * M_PI * (double)(column + 2 * y) / (double)size);
            for (int z = 0; z < LAYERS; z++)
                hr_field_row(heat, y)[x + z] = means[z] + wave * (z + 1) / LAYERS;
        }
}

enum { SQUARES = LAYERS, SUMS };

/* Adds up how far each layer is from `means`, and the squares of that. */
static void zone_sum(const hr_field *heat, const double *means, double *sums)
{
    hr_grid_box box = heat->box;
#pragma omp parallel for schedule(static) reduction(+ : sums[:SUMS])
    for (long y = box.y; y < box.y + box.height; y++) {
        const double *row = hr_field_row(heat, y);
        for (long x = 0; x < box.width; x++) {
            double deviation = row[x] - means[x % LAYERS];
            sums[x % LAYERS] += deviation;
            sums[SQUARES] += deviation * deviation;
        }
    }
}

static void problem_check(const problem *self, hr_bench_result *result)
{
    double means[LAYERS], sums[SUMS] = {0}, size = (double)self->bench->size, error = 0;
    for (int z = 0; z < LAYERS; z++)
        means[z] = layer_mean(z, (double)self->steps);
    uint64_t checksum = 0;
    for (const hr_field *heat = self->slab.heats; heat < self->slab.heats + self->slab.zones;
         heat++) {
        zone_sum(heat, means, sums);
        checksum += hr_field_checksum(heat);
    }
    hr_ranks_allreduce(self->bench->ranks, sums, SUMS, HR_SUM);
    for (int z = 0; z < LAYERS; z++)
        error = hr_deviation_larger(error, sums[z] / (size * size));
    hr_bench_check(result, error <= 8 * DBL_EPSILON * ((double)self->steps + 8 * size),
                   "a layer's mean is off the exact solution by %.2g", error);
    hr_bench_figure_add(result, "error", "error", "", error);
    hr_bench_figure_add(result, "spread", NULL, "", sqrt(sums[SQUARES] / LAYERS) / size);
    hr_workload_checksum_add(self->bench, result, checksum);
}

static hr_layout layout_make(const hr_bench *bench)
{
    const settings *asked = bench->options;
    return hr_zones_lay_out((long)bench->size, asked->zones, asked->uneven, bench->ranks->count);
}

static bool multizone_run(const hr_bench *bench, hr_bench_report *report, hr_error *error)
{
    (void)error;
    const settings *asked = bench->options;
    hr_layout layout = layout_make(bench);
    problem self = {bench, .post.ranks = bench->ranks};
    self.slab =
        hr_slab_create(HR_LOOPS(hr_zone_f64, bench->width), &layout, bench->threads, &self.post);
    for (size_t zone = 0; zone < self.slab.zones; zone++)
        heat_start(&self.slab.heats[zone], (long)bench->size);
    char *variant = hr_string_format("%ldx%ld %s zones", asked->zones.x, asked->zones.y,
                                     asked->uneven ? "uneven" : "even");
    double cells = (double)bench->size * (double)bench->size * LAYERS;
    hr_workload workload = {variant,
                            multizone_step,
                            &self,
                            &self.post,
                            .step_flops = HR_ZONE_CELL_FLOPS * cells,
                            .step_bytes = 4 * cells * sizeof(double),
                            .written_fraction = 0.5,
                            .working_set_bytes = 2 * cells * sizeof(double)};
    hr_bench_result *result = hr_workload_run(bench, report, workload);
    int ranks = bench->ranks->count;
    hr_bench_figure_add(result, "cell_balance", ranks > 1 ? "balance" : NULL, "%",
                        cells / ranks / hr_zones_largest_share(&layout, ranks));
    problem_check(&self, result);
    hr_slab_free(&self.slab);
    free(variant);
    free(layout.blocks.items);
    return true;
}

static double multizone_memory_bytes(const hr_bench *bench)
{
    hr_layout layout = layout_make(bench);
    double bytes = 0;
    HR_EACH (block, layout.blocks)
        if (block->rank == bench->ranks->rank)
            bytes += 2 * hr_field_bytes((double)block->box.width, (double)block->box.height);
    free(layout.blocks.items);
    return bytes;
}

static bool multizone_plan(hr_bench *bench, hr_error *error)
{
    hr_tiling zones = ((const settings *)bench->options)->zones;
    if (zones.x * zones.y < bench->ranks->count)
        return hr_fail(error, "%d ranks need as many zones, and there are %ldx%ld; raise --zones",
                       bench->ranks->count, zones.x, zones.y);
    size_t least = (size_t)fmax(3, (double)(zones.x > zones.y ? zones.x : zones.y));
    return hr_workload_size_settle(bench, USUAL_SIZE, least, "to fill its zones", error);
}

static void zones_read(const hr_option_use *use)
{
    hr_tiling *zones = use->value;
    *zones = hr_option_tiling(use);
    if (zones->x * zones->y > MOST_ZONES)
        hr_option_refuse(use, "--zones makes at most %d zones", MOST_ZONES);
}

static const hr_option options[] = {
    {"zones", "IxJ", "Zones in each direction (default: 4x4)", .read = zones_read,
     HR_INTO(settings, zones)},
    {"uneven", NULL, "Make the largest zone about 20 times the smallest", HR_FLAG,
     HR_INTO(settings, uneven)},
    {0},
};

const hr_benchmark hr_multizone_benchmark = {
    .name = "multizone",
    .summary = "Implicit steps in even or uneven zones, as in NAS SP-MZ and BT-MZ",
    .doc = "Heat diffusing in even or uneven zones, which ranks and threads share out, "
           "checked against the exact mean of each layer.\v"
           "Example:  mpirun -n 2 headroom bench multizone --zones 2x2 --uneven",
    .size_doc = "Cells along a side of the whole slab, which has 16 layers (default: 256)",
    .seconds = 1,
    .options = {.rows = options, .shared = &hr_workload_option_table},
    .options_bytes = sizeof(settings),
    .defaults = &(const settings){.zones = {USUAL_ZONES, USUAL_ZONES}},
    .work_is_fixed = hr_workload_has_steps,
    .plan = multizone_plan,
    .memory_bytes = multizone_memory_bytes,
    .run = multizone_run,
};
