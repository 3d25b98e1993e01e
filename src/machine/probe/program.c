#include "machine/probe/program.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/string_list.h"
#include "platform/companion.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 120, GRACE_S = 5, OUTPUT_LIMIT_BYTES = 1 << 20 };

#define LOADER_SAYS "error while loading shared libraries: "

char *hr_probe_program_find(const char *name)
{
    char *file = hr_string_format("headroom-probe-%s", name), *path = hr_companion_find(file);
    free(file);
    return path;
}

static bool is_openmp_setting(const char *setting)
{
    return !strncmp(setting, "OMP_", 4) || !strncmp(setting, "GOMP_", 5) ||
           !strncmp(setting, "KMP_", 4);
}

/* Returns an error number. Other descriptors stay open: MPICH's launcher speaks through one. */
static int child_start(char *const *arguments, int output, pid_t *child)
{
    HR_ARRAY(char *) settings = {0};
    for (char **setting = environ; *setting; setting++)
        if (!is_openmp_setting(*setting))
            HR_PUSH(settings, *setting);
    HR_PUSH(settings, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int failure = posix_spawn(child, arguments[0], &actions, NULL, arguments, settings.items);
    posix_spawn_file_actions_destroy(&actions);
    free(settings.items);
    return failure;
}

typedef HR_ARRAY(char) transcript;

/* Whether the output ended in time. */
static bool output_read(int fd, double limit_s, transcript *output)
{
    for (double end_s = hr_clock_s() + limit_s; hr_clock_s() < end_s;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000) <= 0)
            continue;
        char bytes[4096];
        ssize_t size = read(fd, bytes, sizeof bytes);
        if (size <= 0)
            return true;
        if (output->count < OUTPUT_LIMIT_BYTES)
            HR_APPEND(*output, bytes, (size_t)size);
    }
    return false;
}

/* A launcher needs a moment after SIGTERM to take its ranks with it. */
static char *child_finish(pid_t child, int fd, hr_error *error)
{
    transcript output = {0};
    bool ended = output_read(fd, PATIENCE_S, &output);
    if (!ended) {
        kill(child, SIGTERM);
        output_read(fd, GRACE_S, &output);
        kill(child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    HR_PUSH(output, '\0');
    if (ended && status == 0)
        return output.items;
    const char *said = output.items + strspn(output.items, "-= \n");
    const char *unloadable = strstr(said, LOADER_SAYS);
    if (!ended)
        hr_error_set(error, "it did not end in %d s", PATIENCE_S);
    else if (unloadable)
        hr_error_set(error, "install %.*s", (int)strcspn(unloadable + strlen(LOADER_SAYS), ":"),
                     unloadable + strlen(LOADER_SAYS));
    else if (*said)
        hr_error_set(error, "\"%.*s\"", (int)strcspn(said, "\n"), said);
    else
        hr_error_set(error, "it failed without a word");
    free(output.items);
    return NULL;
}

char *hr_probe_program_run(const char *const *words, const int *cpus, int cpu_count,
                           hr_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        hr_error_set(error, "no pipe: %s", strerror(errno));
        return NULL;
    }
    hr_strings arguments = {0};
    for (const char *const *word = words; *word; word++)
        HR_PUSH(arguments, hr_string_copy(*word));
    for (int i = 0; i < cpu_count; i++)
        HR_PUSH(arguments, hr_string_format("%d", cpus[i]));
    HR_PUSH(arguments, NULL);
    pid_t child;
    int failure = child_start(arguments.items, ends[1], &child);
    close(ends[1]);
    if (failure)
        hr_error_set(error, "%s: %s", words[0], strerror(failure));
    char *output = failure ? NULL : child_finish(child, ends[0], error);
    close(ends[0]);
    hr_strings_free(&arguments);
    return output;
}

bool hr_probe_line_next(const char **text, const char *tag, double *numbers, size_t count)
{
    while (**text) {
        const char *line = *text, *end = strchrnul(line, '\n');
        *text = *end ? end + 1 : end;
        if (strncmp(line, tag, strlen(tag)) != 0)
            continue;
        char *at = (char *)line + strlen(tag);
        size_t found = 0;
        while (found < count && *at == ' ' && (isdigit(at[1]) || at[1] == '-'))
            numbers[found++] = strtod(at, &at);
        if (found == count && at == end)
            return true;
    }
    return false;
}
