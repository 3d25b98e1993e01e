/* What every command says on stderr. */
#include "cli/cli.h"

#include <stdio.h>
#include <unistd.h>

int hr_cli_fail(const hr_error *error)
{
    fprintf(stderr, "headroom: %s\n", error->message);
    return HR_EXIT_FAILURE;
}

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
