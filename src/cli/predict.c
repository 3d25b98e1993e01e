#include "cli/cli.h"
#include "cli/options.h"
#include "launch/open.h"
#include "machine/files/names.h"
#include "predict/view/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *folder, *machine, *network;
    bool json;
    hr_what_if what_if;
} request;

enum {
    OPTION_JSON = 256,
    OPTION_MACHINE,
    OPTION_MEMORY,
    OPTION_THREADS,
    OPTION_RANKS_PER_NODE,
    OPTION_NETWORK,
    OPTION_LATENCY,
    OPTION_BANDWIDTH,
    OPTION_IDEAL,
    OPTION_FASTER,
    OPTION_BALANCE
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Another computer:", 1},
    {"machine", OPTION_MACHINE, "FILE", 0, "A machine file, or a name from `machine --list`", 1},
    {"memory-bandwidth", OPTION_MEMORY, "RATE", 0, "Of a whole node, such as 400GB/s", 1},
    {"ranks-per-node", OPTION_RANKS_PER_NODE, "N", 0, "Fill nodes with the ranks, in order", 1},
    {"threads", OPTION_THREADS, "N", 0, "OpenMP threads in each process", 1},
    {NULL, 0, NULL, 0, "Another network:", 2},
    {"network", OPTION_NETWORK, "FILE", 0, "Take message costs from this file or name", 2},
    {"latency", OPTION_LATENCY, "TIME", 0, "Of a message, one way, such as 2us", 2},
    {"bandwidth", OPTION_BANDWIDTH, "RATE", 0, "Of a node's link: 12GB/s or 100Gbit/s", 2},
    {"ideal-network", OPTION_IDEAL, NULL, 0, "Messages cost nothing", 2},
    {NULL, 0, NULL, 0, "A better program:", 3},
    {"faster", OPTION_FASTER, "NAME=X", 0,
     "A function with its callees, a loop's FILE:LINE or a marked region runs X times as fast; "
     "may be repeated",
     3},
    {"balance", OPTION_BALANCE, NULL, 0, "All ranks, and all threads, have equal work", 3},
    {"json", OPTION_JSON, NULL, 0, "Every figure, as JSON", -1},
    {0},
};

typedef struct {
    const char *name; /* NULL ends a list */
    double size;
} unit;

/* Letter case tells bytes from bits, so it matters. */
static const unit rates[] = {{"", 1},
                             {"B/s", 1},
                             {"kB/s", 1e3},
                             {"MB/s", 1e6},
                             {"GB/s", 1e9},
                             {"TB/s", 1e12},
                             {"MiB/s", 0x1p20},
                             {"GiB/s", 0x1p30},
                             {"Mbit/s", 125e3},
                             {"Gbit/s", 125e6},
                             {"Mbit", 125e3},
                             {"Gbit", 125e6},
                             {"Mb/s", 125e3},
                             {"Gb/s", 125e6},
                             {"Mbps", 125e3},
                             {"Gbps", 125e6},
                             {0}};

static const unit factors[] = {{"", 1}, {"x", 1}, {0}};

/* NAN unless the text is a finite number and one of the units. */
static double quantity_parse(const char *text, const unit *units)
{
    char *end;
    double value = strtod(text, &end);
    for (; end != text && isfinite(value) && units->name; units++)
        if (strcmp(end + (*end == ' '), units->name) == 0)
            return value * units->size;
    return NAN;
}

static double rate_parse(const char *text, const struct argp_state *state)
{
    double bytes_per_s = quantity_parse(text, rates);
    if (!(bytes_per_s >= 1e3 && bytes_per_s <= 1e18))
        argp_error(state,
                   "a bandwidth is at least 1kB/s, and written as 12GB/s or 100Gbit/s, "
                   "not \"%s\"",
                   text);
    return bytes_per_s;
}

static double latency_parse(const char *text, const struct argp_state *state)
{
    double latency_s = hr_cli_time_s(text);
    if (!(latency_s >= 0 && latency_s < 1))
        argp_error(state, "--latency takes a time under a second, such as 2us or 0.5ms, not \"%s\"",
                   text);
    return latency_s;
}

static hr_speedup speedup_parse(char *text, const struct argp_state *state)
{
    char *equals = strrchr(text, '=');
    double factor = equals && equals > text ? quantity_parse(equals + 1, factors) : NAN;
    if (equals && factor >= 1e-6)
        *equals = '\0';
    else
        argp_error(state, "--faster takes a name and a factor, such as forces=2, not \"%s\"", text);
    return (hr_speedup){text, factor};
}

static void request_check(const request *asked, const struct argp_state *state)
{
    const hr_what_if *what_if = &asked->what_if;
    if (!asked->folder)
        argp_error(state, "name the folder that `headroom run` wrote");
    if (what_if->ideal_network &&
        (asked->network || what_if->sets_latency || what_if->bytes_per_s > 0))
        argp_error(state, "--ideal-network cannot go with --network, --latency or --bandwidth");
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    hr_what_if *what_if = &asked->what_if;
    switch (key) {
    case OPTION_JSON:
        asked->json = true;
        return 0;
    case OPTION_MACHINE:
        asked->machine = argument;
        return 0;
    case OPTION_MEMORY:
        what_if->memory_bytes_per_s = rate_parse(argument, state);
        return 0;
    case OPTION_THREADS:
        what_if->threads = hr_cli_whole(argument, "--threads", 1, HR_MOST_RANKS, state);
        return 0;
    case OPTION_RANKS_PER_NODE:
        what_if->ranks_per_node =
            (uint32_t)hr_cli_whole(argument, "--ranks-per-node", 1, HR_MOST_RANKS, state);
        return 0;
    case OPTION_NETWORK:
        asked->network = argument;
        return 0;
    case OPTION_LATENCY:
        what_if->latency_s = latency_parse(argument, state);
        what_if->sets_latency = true;
        return 0;
    case OPTION_BANDWIDTH:
        what_if->bytes_per_s = rate_parse(argument, state);
        return 0;
    case OPTION_IDEAL:
        what_if->ideal_network = true;
        return 0;
    case OPTION_FASTER:
        HR_PUSH(what_if->speedups, speedup_parse(argument, state));
        return 0;
    case OPTION_BALANCE:
        what_if->balanced = true;
        return 0;
    case ARGP_KEY_ARG:
        if (asked->folder)
            argp_error(state, "give one recording; a machine goes after --machine");
        asked->folder = argument;
        return 0;
    case ARGP_KEY_END:
        request_check(asked, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .args_doc = "DIR",
    .doc = "How long would this recorded run take on another machine or network, or with the "
           "program changed? The options combine.\v"
           "Example:  headroom predict solver.headroom --machine cluster.json\n"
           "          headroom predict solver.headroom --faster forces=2 --balance"};

static bool answer(const request *asked, hr_error *error)
{
    hr_recording recording;
    hr_machine recorded_on;
    if (!hr_recording_open(asked->folder, &recording, &recorded_on, error))
        return false;
    hr_profile profile = hr_profile_create(&recording, &recorded_on);
    hr_prediction prediction;
    bool ok = hr_predict(&profile, &asked->what_if, &prediction, error);
    if (ok)
        (asked->json ? hr_predict_write_json : hr_predict_write_text)(
            stdout, (hr_predict_answer){&profile, &asked->what_if, &prediction});
    hr_prediction_free(&prediction);
    hr_profile_free(&profile);
    hr_recording_free(&recording);
    hr_machine_free(&recorded_on);
    return ok;
}

int hr_cmd_predict(int argc, char **argv)
{
    request asked = {0};
    hr_cli_parse(&parser, argc, argv, 0, &asked);
    hr_machine machine = hr_machine_unknown(), network = hr_machine_unknown();
    asked.what_if.machine = asked.machine ? &machine : NULL;
    asked.what_if.network = asked.network ? &network : NULL;
    hr_error error;
    bool ok = (!asked.machine || hr_machine_load(asked.machine, &machine, &error)) &&
              (!asked.network || hr_machine_load(asked.network, &network, &error)) &&
              answer(&asked, &error);
    hr_machine_free(&machine);
    hr_machine_free(&network);
    free(asked.what_if.speedups.items);
    return ok ? 0 : hr_cli_fail(&error);
}
