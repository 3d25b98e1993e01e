#include "base/subprocess/run.h"

#include "base/array.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The grace lets a launcher end its ranks, which are not in its process group. */
enum { GRACE_S = 5, MOST_OUTPUT_BYTES = 1 << 20 };
enum { OUTPUT, ERRORS, SIGNALS, SOURCES };

typedef struct {
    struct pollfd sources[SOURCES]; /* each -1 if unused */
    HR_ARRAY(char) texts[ERRORS + 1];
} listener;

/* Whether there was anything to read, and room for it. */
static bool text_read(listener *self, int source)
{
    char bytes[1 << 16];
    ssize_t size = read(self->sources[source].fd, bytes, sizeof bytes);
    if (size <= 0 || self->texts[source].count >= MOST_OUTPUT_BYTES)
        return false;
    HR_APPEND(self->texts[source], bytes, (size_t)size);
    return true;
}

/* Returns an ending signal, or 0. It waits a second at most, as another thread may take SIGCHLD. */
static int event_wait(listener *self, double deadline_s)
{
    poll(self->sources, SOURCES, (int)ceil(1000 * fmin(fmax(deadline_s - hr_clock_s(), 0), 1)));
    for (int source = OUTPUT; source <= ERRORS; source++)
        if (self->sources[source].revents)
            text_read(self, source);
    struct signalfd_siginfo info;
    bool signalled = read(self->sources[SIGNALS].fd, &info, sizeof info) > 0;
    return signalled && info.ssi_signo != SIGCHLD ? (int)info.ssi_signo : 0;
}

static void end_await(const hr_subprocess *process, const hr_subprocess_plan *plan, double limit_s,
                      listener *self, hr_subprocess_outcome *outcome)
{
    double deadline_s = process->start_s + limit_s;
    double look_s = plan->look ? 0 : INFINITY;
    bool was_told = false;
    while (!hr_subprocess_has_ended(process)) {
        if (plan->look && hr_clock_s() >= look_s)
            look_s = plan->look(plan->look_context, process->pid) + hr_clock_s();
        bool is_late = hr_clock_s() >= deadline_s;
        int interruption = is_late ? 0 : event_wait(self, fmin(deadline_s, look_s));
        if (!is_late && !interruption)
            continue;
        if (!was_told) {
            outcome->wall_s = hr_clock_s() - process->start_s;
            outcome->timed_out = is_late;
        }
        if (interruption)
            outcome->interruption = interruption;
        kill(plan->leads_group ? -process->pid : process->pid, was_told ? SIGKILL : SIGTERM);
        was_told = true;
        deadline_s = hr_clock_s() + GRACE_S;
    }
    if (!was_told)
        outcome->wall_s = hr_clock_s() - process->start_s;
    if (plan->look)
        plan->look(plan->look_context, process->pid);
    if (plan->leads_group)
        kill(-process->pid, SIGKILL);
    outcome->end = hr_subprocess_reap(process);
}

static int run_listening(hr_subprocess_plan plan, double limit_s, listener *self,
                         hr_subprocess_outcome *outcome)
{
    sigset_t held = hr_ending_signals(), before;
    if (!plan.leads_group)
        sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    int signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        return errno;
    self->sources[SIGNALS] = (struct pollfd){.fd = signals, .events = POLLIN};
    sigprocmask(SIG_BLOCK, &held, &before);
    plan.mask = plan.mask ? plan.mask : &before;
    hr_subprocess process;
    int fault = hr_subprocess_start(&plan, &process);
    if (!fault)
        end_await(&process, &plan, limit_s, self, outcome);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(signals);
    return fault;
}

int hr_subprocess_run(hr_subprocess_plan plan, double limit_s, hr_subprocess_outcome *outcome)
{
    *outcome = (hr_subprocess_outcome){.end.exit_status = -1};
    listener self = {.sources = {[OUTPUT].fd = -1, [ERRORS].fd = -1}};
    return run_listening(plan, limit_s, &self, outcome);
}

/* The pipes stay open here, so they never end: what the child leaves running may hold them too. */
int hr_subprocess_capture(hr_subprocess_plan plan, double limit_s, hr_subprocess_outcome *outcome,
                          char **output, char **errors)
{
    *outcome = (hr_subprocess_outcome){.end.exit_status = -1};
    listener self = {0};
    int pipes[][2] = {[OUTPUT] = {-1, -1}, [ERRORS] = {-1, -1}}, fault = 0;
    for (int source = OUTPUT; source <= ERRORS; source++) {
        if (pipe2(pipes[source], O_CLOEXEC) != 0 ||
            fcntl(pipes[source][0], F_SETFL, O_NONBLOCK) != 0)
            fault = errno;
        self.sources[source] = (struct pollfd){.fd = pipes[source][0], .events = POLLIN};
    }
    plan.streams = (int[]){HR_NO_STREAM, pipes[OUTPUT][1], pipes[errors ? ERRORS : OUTPUT][1]};
    fault = fault ? fault : run_listening(plan, limit_s, &self, outcome);
    for (int source = OUTPUT; source <= ERRORS; source++) {
        for (bool has_more = !fault; has_more;)
            has_more = text_read(&self, source);
        HR_PUSH(self.texts[source], '\0');
        close(pipes[source][0]);
        close(pipes[source][1]);
    }
    *output = self.texts[OUTPUT].items;
    if (errors)
        *errors = self.texts[ERRORS].items;
    else
        free(self.texts[ERRORS].items);
    return fault;
}
