#include "trial/trial.h"

#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/string_list.h"
#include "launch/child.h"
#include "launch/mpirun.h"
#include "platform/companion.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Time for a launcher to end its ranks, which are not in its process group. */
static const double GRACE_S = 5;

typedef struct {
    char *const *words;
    const hr_settings *environment;
    int input, output;
    double limit_s;
} process;

/* Tells `report` when it starts the program, and then any errno. */
static _Noreturn void process_become(const process *p, const sigset_t *mask, int report)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(p->input, STDIN_FILENO);
    dup2(p->output, STDOUT_FILENO);
    dup2(p->output, STDERR_FILENO);
    HR_EACH (setting, *p->environment)
        setenv(setting->name, setting->value, 1);
    sigprocmask(SIG_SETMASK, mask, NULL);
    double number = hr_clock_s();
    if (write(report, &number, sizeof number) > 0)
        execvp(p->words[0], p->words);
    number = errno;
    _exit(write(report, &number, sizeof number) > 0 ? 127 : 126);
}

/* The child is left a zombie, so that its group's number is not reused before the group is ended.
 */
static void process_wait(pid_t pid, double start_s, double limit_s, const sigset_t *held,
                         hr_trial_result *result)
{
    double deadline_s = limit_s > 0 ? start_s + limit_s : INFINITY;
    siginfo_t end = {0};
    while (waitid(P_PID, (id_t)pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid) {
        double left_s = fmin(fmax(deadline_s - hr_clock_s(), 0), 3600);
        struct timespec wait = {(time_t)left_s, (long)((left_s - floor(left_s)) * 1e9)};
        int number = sigtimedwait(held, NULL, &wait);
        bool told = number > 0 && number != SIGCHLD;
        if (!told && (number == SIGCHLD || hr_clock_s() < deadline_s))
            continue;
        kill(-pid, result->status == HR_TRIAL_OK ? SIGTERM : SIGKILL);
        if (result->status == HR_TRIAL_OK)
            *result =
                (hr_trial_result){HR_TRIAL_TIMED_OUT, hr_clock_s() - start_s, NAN, -1, 0, NAN};
        if (told)
            *result = (hr_trial_result){HR_TRIAL_INTERRUPTED, result->wall_s, NAN, -1, number, NAN};
        deadline_s = hr_clock_s() + GRACE_S;
    }
    if (result->status == HR_TRIAL_OK) {
        bool exited = end.si_code == CLD_EXITED;
        double wall_s = hr_clock_s() - start_s;
        *result = (hr_trial_result){exited && !end.si_status ? HR_TRIAL_OK : HR_TRIAL_FAILED,
                                    wall_s,
                                    wall_s,
                                    exited ? end.si_status : -1,
                                    exited ? 0 : end.si_status,
                                    NAN};
    }
    kill(-pid, SIGKILL); /* what it leaves running would disturb the next trial */
    struct rusage usage = {0};
    wait4(pid, NULL, 0, &usage);
    result->memory_bytes = 1024 * (double)usage.ru_maxrss;
}

static bool process_run(const process *p, hr_trial_result *result, hr_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return hr_fail(error, "cannot start %s: %s", p->words[0], strerror(errno));
    sigset_t held = hr_ending_signals(), before;
    sigaddset(&held, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &held, &before);
    pid_t pid = fork();
    if (pid == 0)
        process_become(p, &before, ends[1]);
    double start_s, fault = errno;
    close(ends[1]);
    bool started =
        read(ends[0], &start_s, sizeof start_s) > 0 && read(ends[0], &fault, sizeof fault) == 0;
    close(ends[0]);
    if (started)
        process_wait(pid, start_s, p->limit_s, &held, result);
    else if (pid > 0)
        waitpid(pid, NULL, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return started || hr_fail(error, "cannot start %s: %s", p->words[0], strerror((int)fault));
}

/* The first number on the line after the last `timer` that has one; or NAN. */
static double timer_read(const char *path, const char *timer)
{
    hr_mapped_file file;
    hr_error none;
    double time_s = NAN;
    if (!hr_file_map(path, &file, &none) || !file.size)
        return NAN;
    const uint8_t *end = file.bytes + file.size;
    size_t length = strlen(timer);
    for (const uint8_t *at = file.bytes; (at = memmem(at, (size_t)(end - at), timer, length));) {
        at += length;
        char rest[128] = {0};
        for (size_t i = 0; i < sizeof rest - 1 && at + i < end && at[i] != '\n'; i++)
            rest[i] = (char)(at[i] == 'D' ? 'E' : at[i]); /* Fortran's exponent */
        char *number = strpbrk(rest, "0123456789"), *after;
        if (!number)
            continue;
        time_s = strtod(number - (number > rest && number[-1] == '.'), &after);
        while (*after == ':' && isdigit((unsigned char)after[1]))
            time_s = 60 * time_s + strtod(after + 1, &after);
    }
    hr_file_unmap(&file);
    return time_s > 0 && isfinite(time_s) ? time_s : NAN;
}

/* `headroom run` goes around a launcher that it knows, and under any other. */
static hr_words recorded_words(const hr_trial_plan *plan, const hr_trial_command *command,
                               char *self, const char *recording)
{
    hr_words words = {0};
    size_t first = hr_mpirun_is(command->words.items[0]) ? 0 : command->launcher_words;
    HR_APPEND(words, command->words.items, first);
    HR_APPEND(words, ((char *[]){self, "run", "-o", (char *)recording}), 4);
    if (plan->machine_path)
        HR_APPEND(words, ((char *[]){"--machine", (char *)plan->machine_path}), 2);
    HR_PUSH(words, "--");
    HR_APPEND(words, command->words.items + first, command->words.count - first);
    return words;
}

static bool file_open(const char *path, int flags, int *fd, hr_error *error)
{
    *fd = flags & O_CREAT ? hr_file_create_private(path, flags) : open(path, flags | O_CLOEXEC);
    return *fd >= 0 || hr_fail(error, "%s: %s", path, strerror(errno));
}

static bool command_run(const hr_trial_plan *plan, const hr_trial_command *command,
                        hr_trial_request request, hr_trial_result *result, hr_error *error)
{
    char *output = hr_string_format("%s/" HR_TRIAL_OUTPUT, request.folder);
    char *self = hr_own_path(error);
    hr_words recorded =
        request.recording ? recorded_words(plan, command, self, request.recording) : (hr_words){0};
    process p = {request.recording ? recorded.items : command->words.items, &command->environment,
                 -1, -1, request.limit_s > 0 ? request.limit_s : plan->limit_s};
    bool ok = self &&
              file_open(command->standard_input ? command->standard_input : "/dev/null", O_RDONLY,
                        &p.input, error) &&
              file_open(output, O_WRONLY | O_CREAT | O_TRUNC, &p.output, error) &&
              process_run(&p, result, error);
    if (ok && plan->timer && result->status == HR_TRIAL_OK) {
        result->time_s = timer_read(output, plan->timer);
        result->status = isnan(result->time_s) ? HR_TRIAL_FAILED : HR_TRIAL_OK;
    }
    if (p.input >= 0)
        close(p.input);
    if (p.output >= 0)
        close(p.output);
    free(recorded.items);
    free(self);
    free(output);
    return ok;
}

bool hr_trial_run(const hr_trial_plan *plan, const hr_configuration *configuration,
                  hr_trial_request request, hr_trial_result *result, hr_error *error)
{
    *result = (hr_trial_result){0};
    if (!hr_directory_make(request.folder, error))
        return false;
    hr_trial_command command;
    bool ok =
        hr_trial_command_create(plan, configuration, request.folder, &command, error) &&
        (!command.input_text || hr_file_replace_private(command.input_path, command.input_text,
                                                        strlen(command.input_text), error));
    if (ok) {
        ok = command_run(plan, &command, request, result, error);
        if (command.input_text && plan->input_name)
            unlink(command.input_path);
    }
    hr_trial_command_free(&command);
    return ok;
}

char *hr_trial_failure(hr_trial_result result)
{
    if (result.status == HR_TRIAL_TIMED_OUT)
        return hr_string_format("timed out after %.3g s", result.wall_s);
    if (result.signal)
        return hr_string_format("signal %d (%s)", result.signal,
                                sigdescr_np(result.signal) ? sigdescr_np(result.signal)
                                                           : "real-time");
    return result.exit_status ? hr_string_format("exit status %d", result.exit_status)
                              : hr_string_copy("no time after the text of --timer");
}
