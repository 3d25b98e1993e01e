#include "scale/files/timings_headings.h"

#include "base/columns/heading.h"
#include "base/files/duration.h"

#include <ctype.h>
#include <math.h>

static const char *const role_names[HR_TIMING_ROLES] = {
    [HR_TIMING_CORES] = "cores",       [HR_TIMING_RANKS] = "ranks",
    [HR_TIMING_THREADS] = "threads",   [HR_TIMING_NODES] = "nodes",
    [HR_TIMING_PER_NODE] = "per_node", [HR_TIMING_SIZE] = "size",
    [HR_TIMING_CASE] = "case",         [HR_TIMING_STATUS] = "status",
    [HR_TIMING_TIME] = "time",         [HR_TIMING_TIME_UNIT] = "time_unit"};

const hr_roles hr_timing_roles = {.names = role_names,
                                  .count = HR_TIMING_ROLES,
                                  .repeatable = 1U << HR_TIMING_CASE | 1U << HR_TIMING_TIME,
                                  .takes_unit = true};

/* A name is known without its case, its punctuation, what is in brackets, and these words. */
#define FILLERS "number num no nb nr of total count used parameter problem"
#define MODELS "mpi omp openmp open mp"

static const struct {
    const char *names;
    hr_named_role is;
} known[] = {
    {"cores core ncores cpus ncpus alloccpus cpucores processors processor nprocessors p",
     {.role = HR_TIMING_CORES}},
    {"cpu workers nworkers worker parallelism jobs pes npes reqcpus threadsprocesses "
     "processesthreads threadsprocs procsthreads threadsorprocesses threadsranks ranksthreads",
     {.role = HR_TIMING_CORES, .is_weak = true}},
    {"ranks nranks processes nprocesses procs nprocs nproc numprocs np tasks ntasks worldsize "
     "commsize",
     {.role = HR_TIMING_RANKS}},
    {"process proc", {.role = HR_TIMING_RANKS, .is_weak = true}},
    {"threads nthreads nthread numthreads nt threadsperrank threadsperprocess threadsperproc "
     "threadspertask cpuspertask",
     {.role = HR_TIMING_THREADS}},
    {"thread pthreads", {.role = HR_TIMING_THREADS, .is_weak = true}},
    {"nodes nnodes allocnodes", {.role = HR_TIMING_NODES}},
    {"node", {.role = HR_TIMING_NODES, .is_weak = true}},
    {"ppn taskspernode ntaskspernode rankspernode procspernode processespernode corespernode "
     "cpuspernode tasksnode ranksnode procsnode coresnode pernode",
     {.role = HR_TIMING_PER_NODE}},
    {"size n", {.role = HR_TIMING_SIZE}},
    {"matrixsize inputsize datasize datasetsize arraysize vectorsize gridsize imagesize meshsize "
     "pixels vertices atoms elements particles nparticles bodies nbodies points npoints dimension "
     "dim",
     {.role = HR_TIMING_SIZE, .is_weak = true}},
    {"case series group program application variant version machine", {.role = HR_TIMING_CASE}},
    {"mode method algorithm algo implementation impl backend benchmark kernel experiment command "
     "region callpath solver schedule",
     {.role = HR_TIMING_CASE, .is_weak = true}},
    {"status state", {.role = HR_TIMING_STATUS}},
    {"exitcode returncode exitstatus", {.role = HR_TIMING_STATUS, .is_weak = true}},
    {"unit units timeunit", {.role = HR_TIMING_TIME_UNIT, .is_weak = true}},
};

hr_named_role hr_timings_role_named(const char *name)
{
    hr_heading heading = hr_heading_read(name);
    hr_heading_words key = hr_heading_key(&heading.outer, FILLERS " " MODELS);
    hr_heading_words model = hr_heading_key(&heading.outer, FILLERS " n");
    if (hr_heading_word_is(&model, "mpi mpisize"))
        return (hr_named_role){.role = HR_TIMING_RANKS, .is_weak = true};
    if (hr_heading_word_is(&model, "omp openmp"))
        return (hr_named_role){.role = HR_TIMING_THREADS, .is_weak = true};
    bool is_measured = hr_time_unit_read(heading.bracketed) > 0 || strchr(name, '%');
    for (size_t i = 0; i < HR_LENGTH(known) && !is_measured; i++)
        if (hr_heading_word_is(&key, known[i].names))
            return known[i].is;
    return (hr_named_role){.role = HR_ROLE_OPEN};
}

hr_named_count hr_timings_count_named(const char *name)
{
    hr_heading heading = hr_heading_read(name);
    hr_heading_words key =
        hr_heading_key(&heading.outer, "1* 2* 3* 4* 5* 6* 7* 8* 9* time on s ms");
    const char *digits = strpbrk(heading.outer.text, "123456789");
    int role = hr_timings_role_named(key.text).role;
    bool is_percentile = strcmp(key.text, "p") == 0 && !strchr(name, '=');
    if (!digits || role < 0 || role > HR_TIMING_NODES || is_percentile)
        return (hr_named_count){0};
    return (hr_named_count){.role = role, .count = strtol(digits, NULL, 10)};
}

bool hr_timings_names_repeat(const char *name)
{
    hr_heading heading = hr_heading_read(name);
    hr_heading_words key = hr_heading_key(&heading.outer, "number num no nr id idx index");
    return (!*key.text && *heading.outer.text) ||
           hr_heading_word_is(&key, "run runs rep reps repeat repetition replicate trial attempt "
                                    "iteration iter itr sample epoch round seed job jobraw");
}

bool hr_timings_names_result(const char *name)
{
    static const char results[] =
        "speedup* efficiency eff gflop* mflop* flop* throughput bandwidth rate memory mem rss "
        "maxrss error err residual checksum result accuracy loss overhead ratio percent pct "
        "fraction failures timestamp date datetime start end submit note notes comment* remark*";
    hr_heading heading = hr_heading_read(name);
    hr_heading_words key = hr_heading_key(&heading.outer, "");
    return hr_heading_words_have(&heading.outer, results) || hr_heading_word_is(&key, results) ||
           hr_timings_names_repeat(name) || hr_time_heading_read(name).kind != HR_CLAIM_NONE;
}

double hr_time_unit_read(const char *text)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return *text ? hr_unit_seconds(text) : NAN;
    if (colon == text || !isalpha((unsigned char)colon[-1]))
        return NAN;
    bool has_hours = tolower((unsigned char)colon[-1]) == 'h';
    if (!has_hours && tolower((unsigned char)colon[-1]) != 'm' && !strcasestr(text, "min:"))
        return NAN;
    return has_hours && !strchr(colon + 1, ':') ? 3600 : 1;
}

typedef enum {
    TIME,
    RUN,
    NEUTRAL,
    TOTAL,
    MEAN,
    MEDIAN,
    EXTREME,
    SPREAD,
    BASELINE,
    PART,
    RATIO,
    CLOCK,
    OTHER,
    SORTS
} word_sort;

static const char *const sorts[OTHER] = {
    [TIME] = "time times timing t tp wall walltime wallclock wallclocktime elapsed elapsedtime "
             "elapsedraw runtime duration real realtime executiontime exectime totaltime tempo "
             "tiempo temps zeit laufzeit czas",
    [RUN] = "run trial repeat rep",
    [NEUTRAL] = "taken clock execution exec running raw in of parallel par measured spent de di "
                "esecuzione ejecucion execucao wykonania",
    [TOTAL] = "total overall",
    [MEAN] = "mean avg average medio",
    [MEDIAN] = "median med",
    [EXTREME] = "max maximum minimum best worst fastest slowest",
    [SPREAD] = "std stdev stddev sd deviation dev stderr err error var variance sigma ci sem",
    [BASELINE] = "serial seq sequential baseline base ref reference ideal expected theoretical "
                 "predicted limit timelimit stamp timestamp start end",
    [PART] = "comm communication cpu cputime user sys system io wait idle overhead init setup read "
             "write load",
    [RATIO] = "speedup efficiency ratio percent pct relative normalized normalised",
    [CLOCK] = "hh mm ss dd",
};

typedef struct {
    bool has[SORTS];
    double unit_s;
    bool has_min, is_first_min, has_per, has_digits;
    bool may_be_rate; /* as "images_s" */
    long number;
} tally;

static const char RATES[] =
    "per throughput bandwidth rate speed ops bytes kb mb gb kib mib gib flop* mflop* gflop*";

static bool is_plural(const char *word)
{
    size_t length = strlen(word);
    return length > 3 && word[length - 1] == 's' && !strchr("isu", word[length - 2]);
}

/* "h", "m" and "d" are units only after a word for a time. */
static void words_tally(tally *t, const hr_heading_words *words, bool is_outer, bool is_clock)
{
    hr_heading_words word;
    bool is_first = is_outer, follows_plural = false;
    for (const char *at = words->text; hr_heading_word_take(&at, &word); is_first = false) {
        word_sort sort = 0;
        while (sort < OTHER && !hr_heading_word_is(&word, sorts[sort]))
            sort++;
        double unit_s = hr_unit_seconds(word.text);
        bool is_letter = !word.text[1] && *word.text != 's';
        t->has_per |= hr_heading_word_is(&word, RATES);
        t->may_be_rate |= follows_plural && unit_s == 1;
        follows_plural = sort == OTHER && is_plural(word.text);
        if (isdigit((unsigned char)*word.text)) {
            t->has_digits = true;
            t->number = strtol(word.text, NULL, 10);
        } else if (is_clock && (unit_s > 0 || sort == CLOCK || strcmp(word.text, "or") == 0)) {
            continue;
        } else if (strcmp(word.text, "min") == 0) {
            t->is_first_min |= is_first && *at;
            t->has_min = true;
        } else if (unit_s > 0 && (!is_letter || !is_outer || t->has[TIME])) {
            t->unit_s = t->unit_s > 0 ? t->unit_s : unit_s;
        } else {
            t->has[sort] = true;
        }
    }
}

static hr_time_claim kind_of(const tally *t, const char *name)
{
    bool has_unit = t->unit_s > 0, is_rate = t->has_per || strchr(name, '/');
    bool is_timed = t->has[TIME] || (has_unit && !is_rate) || (t->has[RUN] && t->has_digits);
    bool is_statistic = t->has[MEAN] || t->has[MEDIAN] || t->has[EXTREME] || t->has_min;
    if (t->has[RATIO] || strchr(name, '%') || (!is_timed && (t->has[OTHER] || is_rate)))
        return HR_CLAIM_NONE;
    if (t->has[SPREAD])
        return HR_CLAIM_SPREAD;
    if (!is_timed && !is_statistic)
        return HR_CLAIM_NONE;
    if (t->has[BASELINE])
        return HR_CLAIM_BASELINE;
    if (t->has[PART] || (t->may_be_rate && !t->has[TIME]))
        return HR_CLAIM_PART;
    if (t->has[OTHER] || t->has[EXTREME])
        return HR_CLAIM_QUALIFIED;
    if (t->has[MEDIAN])
        return is_timed ? HR_CLAIM_MEDIAN : HR_CLAIM_BARE_MEDIAN;
    if (t->has[MEAN])
        return is_timed ? HR_CLAIM_MEAN : HR_CLAIM_BARE_MEAN;
    return HR_CLAIM_WHOLE;
}

/* In "min_time" and "time_min_s" it is the minimum, and in "mean time (min)" it is minutes. */
static void min_settle(hr_time_heading *found, tally *all, const tally *inner)
{
    if (!all->has_min)
        return;
    if (all->is_first_min || all->unit_s > 0)
        all->has[EXTREME] = true;
    else if (found->has_statistic)
        all->unit_s = 60;
    else
        found->min = inner->has_min ? HR_MIN_IN_BRACKETS : HR_MIN_IN_NAME;
}

hr_time_heading hr_time_heading_read(const char *name)
{
    hr_heading heading = hr_heading_read(name);
    const char *clock = strchr(heading.bracketed, ':') ? heading.bracketed : name;
    double clock_s = strchr(clock, ':') ? hr_time_unit_read(clock) : NAN;
    tally inner = {.unit_s = NAN}, all = {.unit_s = NAN};
    words_tally(&inner, &heading.inner, false, clock_s > 0);
    words_tally(&all, &heading.outer, true, clock_s > 0);
    long number = all.number;
    words_tally(&all, &heading.inner, false, clock_s > 0);
    all.unit_s = inner.unit_s > 0 ? inner.unit_s : all.unit_s;
    all.unit_s = clock_s > 0 ? clock_s : all.unit_s;
    hr_time_heading found = {.number = all.has[OTHER] || all.has[PART] ? 0 : number,
                             .is_total = all.has[TOTAL],
                             .has_statistic = all.has[MEAN] || all.has[MEDIAN] || all.has[EXTREME],
                             .has_bracketed_statistic =
                                 inner.has[MEAN] || inner.has[MEDIAN] || inner.has[EXTREME]};
    min_settle(&found, &all, &inner);
    found.kind = kind_of(&all, name);
    found.unit_s = all.unit_s;
    found.is_unit_unknown = inner.unit_s > 0
                                ? inner.has_digits && !inner.has[OTHER] && !inner.has[RUN]
                                : inner.has[OTHER] && !(all.unit_s > 0);
    found.is_unit_unknown |= hr_heading_words_have(&heading.outer, "cycles ticks clocks");
    /* S is often the speed-up, t the threads, and T1 the time on one core. */
    hr_heading_words key = hr_heading_key(&heading.outer, "");
    if (hr_heading_word_is(&key, "s") && *name == 'S')
        found.kind = HR_CLAIM_BASELINE;
    if (hr_heading_word_is(&key, "t") && found.kind == HR_CLAIM_WHOLE && !*heading.bracketed)
        found.kind = HR_CLAIM_BARE_MEDIAN;
    if (hr_heading_word_is(&key, "timestep timesteps"))
        found.kind = HR_CLAIM_NONE;
    if (found.kind == HR_CLAIM_WHOLE && number && !all.has[RUN])
        found.kind = HR_CLAIM_QUALIFIED;
    return found;
}
