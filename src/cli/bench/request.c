#include "cli/bench/request.h"

#include "base/string_list.h"
#include "base/words.h"
#include "cli/cli.h"
#include "machine/kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_SECONDS = 512, OPTION_JSON, OPTION_HTML, OPTION_MACHINE, OPTION_ISA, OPTION_MPI };
enum { MOST_THREADS = 4096 };

static const double largest_size = 1e15, most_seconds = 1e6;

static hr_width width_parse(const char *name, const struct argp_state *state)
{
    unsigned isa = hr_cli_choice(name, "--isa", hr_isa_names, HR_ISA_NEON + 1, state);
    if (hr_isa_of(hr_isa_width(isa), HR_HAS_NEON) != isa)
        argp_error(state, "--isa %s is for another kind of processor", hr_isa_names[isa]);
    return hr_isa_width(isa);
}

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    hr_bench_request *asked = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        if (!asked->suite && asked->entries.items[0].benchmark->parser)
            state->child_inputs[0] = asked->entries.items[0].options;
        return 0;
    case 'n':
        free(asked->sizes.items);
        asked->sizes = hr_cli_counts(argument, "--size", largest_size, state);
        return 0;
    case 't':
        free(asked->threads.items);
        asked->threads = hr_cli_counts(argument, "--threads", MOST_THREADS, state);
        return 0;
    case OPTION_SECONDS:
        asked->seconds = hr_cli_duration_s(argument, "--seconds", false, state);
        if (asked->seconds > most_seconds)
            argp_error(state, "--seconds takes at most %.0f", most_seconds);
        return 0;
    case OPTION_JSON:
        asked->json = true;
        return 0;
    case OPTION_HTML:
        asked->page = argument;
        return 0;
    case OPTION_MACHINE:
        asked->machine_file = argument;
        return 0;
    case OPTION_ISA:
        asked->width = width_parse(argument, state);
        return 0;
    case OPTION_MPI:
        asked->mpi =
            hr_cli_choice(argument, "--mpi", hr_mpi_library_names, HR_MPI_LIBRARIES, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *suite_doc(void)
{
    char *list = hr_string_copy("");
    for (const hr_benchmark *const *at = hr_benchmarks; *at; at++)
        hr_string_append(&list, "  %-11s%s\n", (*at)->name, (*at)->summary);
    char *doc = hr_string_format(
        "The standard benchmarks, each checked and shown beside its roof. With no NAME, a short "
        "suite.\vNAME is one of:\n%s\n`headroom bench NAME --help` lists its options.\n"
        "Example:  headroom bench stream --threads 1..16\n"
        "On a cluster:  mpirun -n 8 --map-by node --bind-to none headroom bench",
        list);
    free(list);
    return doc;
}

static void entry_add(hr_bench_request *asked, const hr_benchmark *benchmark)
{
    hr_bench_entry entry = {benchmark, hr_allocate(benchmark->options_bytes + 1, 1)};
    if (asked->suite && benchmark->parser)
        argp_parse(benchmark->parser, 1, (char *[]){"headroom bench", NULL}, 0, NULL,
                   entry.options);
    HR_PUSH(asked->entries, entry);
}

static void options_parse(int argc, char **argv, hr_bench_request *asked)
{
    const hr_benchmark *named = asked->suite ? NULL : asked->entries.items[0].benchmark;
    const struct argp_option options[] = {
        {"size", 'n', "LIST", 0, named ? named->size_doc : "", 1},
        {"threads", 't', "LIST", 0,
         "Threads of each rank (default: one a core). A LIST such as 1,2,6 or 1-4 (each) or 1..64 "
         "(doubling) is a sweep",
         1},
        {"seconds", OPTION_SECONDS, "S", 0, "Time each point for about S seconds", 1},
        {"isa", OPTION_ISA, "NAME", 0, "Hold the loops to scalar, sse2, avx2, avx512 or neon", 1},
        {"json", OPTION_JSON, NULL, 0, "Print the results as JSON", 2},
        {"html", OPTION_HTML, "FILE", 0, "Also draw the results, as a page in FILE", 2},
        {"machine", OPTION_MACHINE, "FILE", 0, "Take the roofs from this file or shipped machine",
         2},
        {"mpi", OPTION_MPI, "NAME", 0, "The launcher's MPI: openmpi or mpich", 2},
        {0},
    };
    char *doc = suite_doc();
    const struct argp_child children[] = {{named ? named->parser : NULL, 0, NULL, 0}, {0}};
    const struct argp parser = {.options = named ? options : options + 1,
                                .parser = option_parse,
                                .args_doc = named ? NULL : "\nNAME [OPTION...]",
                                .doc = named ? named->doc : doc,
                                .children = children};
    hr_cli_parse(&parser, argc, argv, 0, asked);
    free(doc);
}

hr_bench_request hr_bench_request_parse(int argc, char **argv)
{
    hr_bench_request asked = {
        .suite = argc < 2 || argv[1][0] == '-', .width = HR_WIDTHS, .mpi = HR_MPI_LIBRARIES};
    for (const hr_benchmark *const *at = hr_benchmarks; *at; at++)
        if (asked.suite ? (*at)->in_suite : *at == hr_benchmark_find(argv[1]))
            entry_add(&asked, *at);
    if (!asked.entries.count) {
        fprintf(stderr, "headroom: \"%s\" is not a benchmark; `headroom bench --help` lists them\n",
                hr_words_printable(argv[1], 40));
        exit(HR_EXIT_MISUSE);
    }
    static char name[64];
    snprintf(name, sizeof name, "headroom bench%s%s", asked.suite ? "" : " ",
             asked.suite ? "" : argv[1]);
    int skipped = !asked.suite;
    char **words = hr_allocate((size_t)argc + 1, sizeof *words);
    memcpy(words, argv + skipped, (size_t)(argc - skipped) * sizeof *words);
    words[0] = name;
    options_parse(argc - skipped, words, &asked);
    free(words);
    return asked;
}

void hr_bench_request_free(hr_bench_request *asked)
{
    HR_EACH (entry, asked->entries) {
        if (entry->benchmark->unload)
            entry->benchmark->unload(entry->options);
        free(entry->options);
    }
    free(asked->entries.items);
    free(asked->sizes.items);
    free(asked->threads.items);
}
