/* Rules on how a loop walks its data. Traffic below L1 is simulated. */
#include "profile/advice/loops.h"

/* Its data come too slowly, in bandwidth or in latency. */
static bool is_starved(const hr_suspect *s)
{
    return s->level > HR_LEVEL_L1 &&
           (s->pace >= HR_STARVED_PACE || s->spot->slowness.share[HR_REASON_MISSES] >= 0.45 ||
            s->spot->slowness.reason == HR_REASON_MISSES);
}

static double read_bytes(const hr_suspect *s)
{
    return s->figures->traffic.bytes[s->level] - s->figures->traffic.written_bytes[s->level];
}

hr_finding hr_rule_strided(const hr_suspect *s)
{
    const hr_traffic *traffic = &s->figures->traffic;
    double waste = traffic->bytes[HR_LEVEL_L2] / s->figures->bytes;
    if (traffic->pattern != HR_PATTERN_STRIDED || !is_starved(s) || !(waste > 1.2))
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format("It steps %s at a time, so it moves %s times the bytes that it uses.",
                         hr_word_bytes(fabs(traffic->stride_bytes)).text,
                         hr_word_number(waste).text),
        hr_string_copy(fabs(traffic->stride_bytes) > 256
                           ? "Swap the loops so that the innermost runs along memory: the last "
                             "index in C, the first in Fortran. For a transpose, work in tiles."
                           : "Keep the fields that it uses in arrays of their own."),
        s->core_s};
}

static double miss_ns(const hr_suspect *s)
{
    return 1e9 * s->time_s / s->spot->slowness.misses;
}

hr_finding hr_rule_pointer_chase(const hr_suspect *s)
{
    const hr_slowness *slowness = &s->spot->slowness;
    if (!(s->spot->body.chain.cycles_of[HR_LINK_LOAD] > 0) ||
        (slowness->reason != HR_REASON_MISSES && slowness->reason != HR_REASON_CHAIN))
        return (hr_finding){0};
    return (hr_finding){
        slowness->reason == HR_REASON_CHAIN
            ? hr_string_copy("Each load needs the one before, so none of them overlap.")
            : hr_string_format("Each load needs the one before, so it waits for %s every %s ns.",
                               hr_level_words[slowness->miss_level],
                               hr_word_number(miss_ns(s)).text),
        hr_string_copy("Store the items in an array, in the order in which they are visited."),
        s->core_s};
}

/* With much work between misses, the core cannot look far enough ahead to start the next. */
hr_finding hr_rule_prefetch(const hr_suspect *s)
{
    const hr_slowness *slowness = &s->spot->slowness;
    double latency_s = s->machine->latency_s[slowness->miss_level];
    double in_flight = slowness->misses * latency_s / s->time_s;
    double between = s->spot->body.instructions / slowness->misses;
    if (s->figures->traffic.pattern != HR_PATTERN_INDIRECT ||
        slowness->miss_level != HR_LEVEL_MEMORY || s->spot->body.habits[HR_HABIT_PREFETCH] > 0 ||
        !(between > 40 && in_flight > 0.5) || s->pace >= HR_STARVED_PACE)
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format("It misses to memory every %.0f instructions, too far apart to overlap: "
                         "%.1f are under way at once.",
                         between, in_flight),
        hr_string_format("Call __builtin_prefetch on the item that it will need %.0f misses later.",
                         fmax(8, ceil(4 * in_flight))),
        s->roofs_s};
}

hr_finding hr_rule_indirect(const hr_suspect *s)
{
    if (s->figures->traffic.pattern != HR_PATTERN_INDIRECT || !is_starved(s) ||
        !(read_bytes(s) > 1.2 * s->spot->tally.loaded_bytes))
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format(
            "Its indices jump about: it reads %s times the bytes that it uses from %s.",
            hr_word_number(read_bytes(s) / s->spot->tally.loaded_bytes).text,
            hr_level_words[s->level]),
        hr_string_copy("Sort the indices, or renumber the data so that items used together lie "
                       "together: by cell, along a space-filling curve, or by Cuthill-McKee."),
        s->core_s};
}

/* Three nested loops that only read from a level walk the same data again and again. Those that
 * write too may be time steps, unless a cache in reach would hold what they reuse. */
hr_finding hr_rule_blocking(const hr_suspect *s)
{
    const hr_traffic *traffic = &s->figures->traffic;
    bool rereads = traffic->written_bytes[s->level] < 0.05 * traffic->bytes[s->level];
    if (s->level == HR_LEVEL_L1 || s->pace < 0.5 || s->spot->body.depth < 3 ||
        traffic->pattern == HR_PATTERN_INDIRECT || (traffic->working_set_exceeds && !rereads))
        return (hr_finding){0};
    hr_level above = s->level == HR_LEVEL_L2 ? HR_LEVEL_L1 : HR_LEVEL_L2;
    return (hr_finding){
        hr_string_format("It comes back to %s%s of data, which it fetches from %s each time.",
                         traffic->working_set_exceeds ? "more than " : "about ",
                         hr_word_bytes(traffic->working_set_bytes).text, hr_level_words[s->level]),
        hr_string_format("Split the loops into tiles of under %s, and finish each before the next.",
                         hr_word_bytes((double)s->machine->caches[above].size_bytes / 2).text),
        s->core_s};
}

hr_finding hr_rule_write_allocate(const hr_suspect *s)
{
    const hr_traffic *traffic = &s->figures->traffic;
    double share = traffic->allocated_bytes[HR_LEVEL_MEMORY] / traffic->bytes[HR_LEVEL_MEMORY];
    if (s->level != HR_LEVEL_MEMORY || s->pace < HR_STARVED_PACE || !(share > 0.2))
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format(
            "It is at the memory roof, and %s of its traffic reads lines that it only overwrites.",
            hr_word_percent(share).text),
        hr_string_copy("Update in place, merge it with the loop that reads the result, or use "
                       "streaming stores (_mm_stream_pd)."),
        fmax(s->core_s, (1 - share) * s->figures->level_fraction[HR_LEVEL_MEMORY] * s->time_s)};
}

/* A stencil cannot align all its accesses, so this asks for nearly all to be misaligned. Each split
 * access takes the place of two, and a split store of more. */
hr_finding hr_rule_misaligned(const hr_suspect *s)
{
    double split = s->figures->traffic.split_fraction, if_all = (8 << s->width) / 64.0;
    if (s->width < HR_WIDTH_256 || !(split > 0.85 * if_all) ||
        !(s->figures->level_fraction[HR_LEVEL_L1] > 0.2) || s->pace >= HR_STARVED_PACE)
        return (hr_finding){0};
    return (hr_finding){
        hr_string_format("%s of its loads and stores straddle two cache lines.",
                         hr_word_percent(split).text),
        hr_string_copy(
            "Allocate with aligned_alloc(64, ...), and pad rows to a multiple of 64 bytes."),
        fmax(s->roofs_s, s->time_s / (1 + 3 * split))};
}
