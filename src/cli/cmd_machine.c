#include "cli/cli.h"
#include "cli/output.h"
#include "formats/machine_file.h"
#include "measure/machine_cache.h"
#include "report/html_machine.h"
#include "report/machine_text.h"

#include <argp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    bool json, fresh;
    const char *output, *file, *page;
} request;

enum { OPTION_JSON = 256, OPTION_FRESH, OPTION_HTML, OPTION_MACHINE };

static const struct argp_option options[] = {
    {"json", OPTION_JSON, NULL, 0, "Print the machine file", 0},
    {"output", 'o', "FILE", 0, "Also write the machine file to FILE", 0},
    {"html", OPTION_HTML, "FILE", 0, "Also draw the roofs and curves, as a page in FILE", 0},
    {"fresh", OPTION_FRESH, NULL, 0, "Measure again, even if there is a cached result", 0},
    {"machine", OPTION_MACHINE, "FILE", 0, "Show this machine file and measure nothing", 0},
    {0},
};

static error_t option_parse(int key, char *argument, struct argp_state *state)
{
    request *asked = state->input;
    switch (key) {
    case OPTION_JSON:
        asked->json = true;
        return 0;
    case OPTION_FRESH:
        asked->fresh = true;
        return 0;
    case OPTION_MACHINE:
        asked->file = argument;
        return 0;
    case OPTION_HTML:
        asked->page = argument;
        return 0;
    case 'o':
        asked->output = argument;
        return 0;
    case ARGP_KEY_END:
        if (asked->fresh && asked->file)
            argp_error(state, "--fresh measures this machine, so it cannot go with --machine");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = option_parse,
    .doc = "What can this computer do? Measures the peak FLOP/s, bandwidths and latencies of the "
           "allowed CPUs in about four seconds, and caches them.\v"
           "Example:  taskset -c 0-3 headroom machine -o four_cores.json"};

void hr_cli_machine_progress(const char *step, double done_fraction, void *context)
{
    (void)context;
    enum { BAR = 20 };
    int filled = (int)(done_fraction * BAR);
    if (!isatty(STDERR_FILENO))
        fputs(done_fraction > 0 ? "" : "headroom: measuring this machine, for a few seconds\n",
              stderr);
    else if (done_fraction < 1)
        fprintf(stderr, "\r\033[KMeasuring this machine [%.*s%*s] %s", filled,
                "####################", BAR - filled, "", step);
    else
        fputs("\r\033[K", stderr);
}

static bool output_write(const char *path, const char *text, hr_error *error)
{
    FILE *file = hr_cli_output_open(path, error);
    if (file)
        fputs(text, file);
    return file && hr_cli_output_close(file, path, error);
}

static bool page_write(const char *path, const hr_machine *machine, hr_error *error)
{
    FILE *file = hr_cli_output_open(path, error);
    if (file)
        hr_machine_write_html(file, machine);
    return file && hr_cli_output_close(file, path, error);
}

int hr_cmd_machine(int argc, char **argv)
{
    request asked = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &asked);
    hr_machine_options obtaining = {
        .fresh = asked.fresh, .retry_disturbed = true, .progress = hr_cli_machine_progress};
    hr_machine machine;
    hr_error error;
    if (asked.file ? !hr_machine_file_read(asked.file, &machine, &error)
                   : !hr_machine_obtain(obtaining, &machine, &error))
        return hr_cli_fail(&error);
    char *text = hr_machine_to_text(&machine);
    bool ok = !asked.output || output_write(asked.output, text, &error);
    ok = ok && (!asked.page || page_write(asked.page, &machine, &error));
    if (ok && asked.json)
        fputs(text, stdout);
    else if (ok)
        hr_machine_print(stdout, &machine);
    if (machine.disturbed && !asked.file)
        fputs("headroom: other work disturbed the measurement; run this again when the machine is "
              "quiet\n",
              stderr);
    free(text);
    hr_machine_free(&machine);
    return ok ? 0 : hr_cli_fail(&error);
}
