#include "profile/loops/reason.h"

#include "profile/roofline.h"

const char *const hr_reason_names[HR_REASONS] = {
    NULL, "chain", "divides", "misses", "short_trips", "calls", "branches", "instructions"};

/* Round figures for recent x86-64 cores. */
static const double integer_divide_cycles = 7;
static const double call_cycles = 4;       /* with its return, and the registers that it spills */
static const double loop_entry_cycles = 4; /* to start and leave a loop, if its end is foreseen */
static const double misprediction_cycles = 15; /* of a branch */
static const double instructions_per_cycle = 4;
static const double misses_in_flight = 10; /* where nothing but their own number holds them back */

/* A reason accounts for this much of the time at least. */
static const double least_share = 0.45;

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

hr_slowness hr_slowness_of(const hr_machine *machine, const hr_figures *figures,
                           const hr_tally *tally, const hr_body *body)
{
    hr_slowness s = {.cycles = figures->time_s * figures->counted_fraction * machine->clock_hz};
    if (hr_counted_part(tally->hits) < HR_RATE_MIN_HITS || !(s.cycles > 0))
        return s;
    shares_set(&s, machine, figures, tally, body);
    double busiest = figures->divides_limit ? 0 : figures->ceiling_fraction;
    for (hr_level level = 0; level < HR_LEVELS; level++)
        busiest = fmax(busiest, figures->level_fraction[level]);
    for (hr_reason reason = HR_REASON_CHAIN; reason < HR_REASONS && !s.reason; reason++)
        if (s.share[reason] >= least_share &&
            !(busiest > (reason <= HR_REASON_DIVIDES ? 0.7 : 0.5)))
            s.reason = reason;
    /* Misses overlap less when they fight for a cache set, or miss the TLB too. */
    if (!s.reason && !(busiest > 0.5) &&
        s.share[HR_REASON_MISSES] * misses_in_flight >= least_share)
        s.reason = HR_REASON_MISSES;
    return s;
}
