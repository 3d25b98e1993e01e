#include "profile/loops/reason.h"

#include "profile/roofline.h"

const char *const hr_reason_names[HR_REASONS] = {NULL,    "chain",    "divides",
                                                 "masks", "misses",   "short_trips",
                                                 "calls", "branches", "instructions"};

/* Round figures for recent x86-64 cores. */
static const double integer_divide_cycles = 7;
static const double call_cycles = 4;       /* with its return, and the registers that it spills */
static const double loop_entry_cycles = 4; /* to start and leave a loop, if its end is foreseen */
static const double misprediction_cycles = 15; /* of a branch */
static const double instructions_per_cycle = 4;
static const double misses_in_flight = 10; /* where nothing but their own number holds them back */

/* A level of memory that is this busy gives way only to a floor. */
static const double busy_level = 0.5;

/* Where some roof's share is unknown, a reason accounts for this much of the time at least. */
static const double least_share_alone = 0.45;

/* To replace the busiest roof, a floor must cost this many times as much; and so must a reason that
 * only may cost its share. */
static const double floor_factor = 1.1, guess_factor = 1.25;

/* Of the greatest share, what an earlier reason needs to be preferred. */
static const double rival_share = 0.6;

/* With more of its lanes active than this, masks are not what slows a loop. They are sure to be if
 * its arithmetic units are this busy. */
static const double most_active_lanes = 0.6, busy_units = 0.7;

static const hr_bound reason_bounds[HR_REASONS] = {
    [HR_REASON_CHAIN] = HR_BOUND_LATENCY,       [HR_REASON_DIVIDES] = HR_BOUND_COMPUTE,
    [HR_REASON_MASKS] = HR_BOUND_COMPUTE,       [HR_REASON_MISSES] = HR_BOUND_LATENCY,
    [HR_REASON_SHORT_TRIPS] = HR_BOUND_LATENCY, [HR_REASON_CALLS] = HR_BOUND_LATENCY,
    [HR_REASON_BRANCHES] = HR_BOUND_LATENCY,    [HR_REASON_INSTRUCTIONS] = HR_BOUND_COMPUTE};

/* Streams are fetched ahead by the hardware, so only other patterns wait for each line. */
static void miss_share_set(hr_slowness *s, const hr_machine *machine, const hr_figures *figures,
                           const hr_body *body, double time_s)
{
    const hr_traffic *traffic = &figures->traffic;
    bool serial = body->chain.cycles_of[HR_LINK_LOAD] > 0;
    if (!serial && traffic->pattern != HR_PATTERN_INDIRECT &&
        traffic->pattern != HR_PATTERN_STRIDED)
        return;
    double line_bytes = machine->caches[0].line_bytes ? (double)machine->caches[0].line_bytes : 64;
    double longest_s = 0, waited_s = 0;
    for (hr_level level = HR_LEVEL_L2; level < HR_LEVELS; level++) {
        double lines = (traffic->bytes[level] - traffic->written_bytes[level]) / line_bytes;
        double level_s = lines * machine->latency_s[level];
        waited_s += fmax(0, level_s);
        if (level_s > longest_s) {
            longest_s = level_s;
            s->miss_level = level;
            s->misses = lines;
        }
    }
    s->share[HR_REASON_MISSES] = waited_s / (serial ? 1 : misses_in_flight) / time_s;
}

static void shares_set(hr_slowness *s, const hr_machine *machine, const hr_figures *figures,
                       const hr_tally *tally, const hr_body *body)
{
    double time_s = s->cycles / machine->clock_hz;
    double divide_s = hr_roofline_least_times(machine, tally, figures->host_threads).divide_s;
    s->share[HR_REASON_CHAIN] = body->chain_cycles / s->cycles;
    s->share[HR_REASON_DIVIDES] = divide_s / time_s + body->features[HR_FEATURE_INTEGER_DIVIDE] *
                                                          integer_divide_cycles / s->cycles;
    s->share[HR_REASON_CALLS] =
        fmax(body->calls, tally->instructions_of[HR_OP_CALL] - body->calls) * call_cycles /
        s->cycles;
    s->share[HR_REASON_CALLS] = fmax(s->share[HR_REASON_CALLS], tally->callee_overlap_s / time_s);
    if (figures->useful_flops < most_active_lanes * figures->flops)
        s->share[HR_REASON_MASKS] = figures->compute_fraction;
    s->share[HR_REASON_BRANCHES] = body->unpredictable_branches * misprediction_cycles / s->cycles;
    s->share[HR_REASON_INSTRUCTIONS] = body->instructions / instructions_per_cycle / s->cycles;
    /* Trips that differ from one entry to the next make each exit a misprediction. */
    double trips = body->short_trips / body->short_entries;
    double entry_cycles =
        fabs(trips - round(trips)) < 1e-3 ? loop_entry_cycles : misprediction_cycles;
    if (body->short_instructions > 0.3 * body->instructions)
        s->share[HR_REASON_SHORT_TRIPS] = body->short_entries * entry_cycles / s->cycles;
    miss_share_set(s, machine, figures, body, time_s);
}

static double busiest_level(const hr_figures *figures)
{
    double busiest = 0;
    for (hr_level level = 0; level < HR_LEVELS; level++)
        busiest = fmax(busiest, figures->level_fraction[level]);
    return busiest;
}

/* Branches are left out, since the processor may well predict them. */
static double greatest_share(const hr_slowness *s)
{
    double greatest = 0;
    for (hr_reason reason = HR_REASON_CHAIN; reason < HR_REASONS; reason++)
        if (reason != HR_REASON_BRANCHES)
            greatest = fmax(greatest, s->share[reason]);
    return fmin(1, greatest);
}

/* The reasons and the roofs are weighed against each other, and nearly all follow from counts. The
 * sampled time only rules them in or out, so that two runs of a program agree. */
static hr_reason reason_choose(const hr_slowness *s, const hr_figures *figures)
{
    double level = busiest_level(figures);
    /* The divider is a reason of its own. */
    double roof = figures->divides_limit ? level : fmax(level, figures->ceiling_fraction);
    if (roof >= HR_AT_ROOF_SHARE)
        return HR_REASON_NONE;
    if (s->share[HR_REASON_MASKS] > busy_units)
        return HR_REASON_MASKS;
    double least = figures->bound == HR_BOUND_UNKNOWN ? least_share_alone : HR_LEAST_BOUND_SHARE;
    least = fmax(least, rival_share * greatest_share(s));
    hr_reason end = level > busy_level ? HR_REASON_MISSES : HR_REASONS;
    for (hr_reason reason = HR_REASON_CHAIN; reason < end; reason++) {
        double factor = reason < HR_REASON_MISSES ? floor_factor : guess_factor;
        if (s->share[reason] >= least && s->share[reason] > factor * roof)
            return reason;
    }
    /* Misses overlap less when they fight for a cache set, or miss the TLB too. */
    if (roof < HR_LEAST_BOUND_SHARE &&
        s->share[HR_REASON_MISSES] * misses_in_flight >= least_share_alone)
        return HR_REASON_MISSES;
    return HR_REASON_NONE;
}

hr_slowness hr_conclude(const hr_machine *machine, hr_figures *figures, const hr_tally *tally,
                        const hr_body *body)
{
    hr_slowness s = {.cycles = figures->span_s * machine->clock_hz};
    if (s.cycles > 0 && !figures->beats_roof) {
        shares_set(&s, machine, figures, tally, body);
        s.reason = reason_choose(&s, figures);
    }
    if (s.reason)
        figures->bound = reason_bounds[s.reason];
    if (figures->bound == HR_BOUND_UNKNOWN)
        figures->could_save_s = NAN; /* it may be at the roof of a level that was not simulated */
    return s;
}
