/* What every command says on stderr, and how it ends. */
#include "base/memory.h"
#include "base/string_list.h"
#include "base/words.h"
#include "cli/cli.h"
#include "launch/child.h"
#include "launch/fallback.h"
#include "machine/files/names.h"
#include "machine/probe/cache.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

void hr_cli_tell(const char *format, ...)
{
    hr_error said;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(said.message, sizeof said.message, format, arguments);
    va_end(arguments);
    char *printable = hr_words_printable(said.message, SIZE_MAX);
    fprintf(stderr, "headroom: %s\n", printable);
    free(printable);
}

/* In one write, since ranks share the stream. */
void hr_cli_lines_tell(const char *text)
{
    char *copy = hr_string_copy(text), *rest = copy, *shown = hr_string_copy("");
    for (char *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
        char *printable = hr_words_printable(line, SIZE_MAX);
        hr_string_append(&shown, "%s\n", printable);
        free(printable);
    }
    fputs(shown, stderr);
    free(shown);
    free(copy);
}

int hr_cli_fail(const hr_error *error)
{
    char *text = hr_string_format("headroom: %s", error->message);
    hr_cli_lines_tell(text);
    free(text);
    return HR_EXIT_FAILURE;
}

/* Ends by the signal that ended the program, so that a shell's loop stops at Ctrl-C. It leaves no
 * core file, which would replace the program's. */
int hr_cli_end(hr_ending ending)
{
    enum { EXIT_SIGNAL_BASE = 128 }; /* as shells have it */
    if (!ending.signal)
        return ending.exit_status;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, ending.signal);
    prctl(PR_SET_DUMPABLE, 0);
    signal(ending.signal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(ending.signal);
    return EXIT_SIGNAL_BASE + ending.signal;
}

void hr_out_of_memory(void)
{
    fputs(
        "headroom: out of memory; raise `ulimit -v` or the job's memory, or use a smaller input\n",
        stderr);
    fflush(stderr);
    hr_fallback_take();
    _exit(hr_cli_end(hr_child_ending()));
}

void hr_cli_machine_progress(const char *step, double done_fraction)
{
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

bool hr_cli_machine_get(const char *file_or_name, hr_machine *machine, hr_error *error)
{
    hr_machine_options options = {.progress = hr_cli_machine_progress};
    return file_or_name ? hr_machine_load(file_or_name, machine, error)
                        : hr_machine_obtain(options, machine, error);
}
