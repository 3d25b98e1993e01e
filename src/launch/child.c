#include "launch/child.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* All but job control, which must stop the launcher along with the program. */
static sigset_t held_signals(void)
{
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < HR_LENGTH(job_control); i++)
        sigdelset(&set, job_control[i]);
    return set;
}

sigset_t hr_ending_signals(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < HR_LENGTH(ending); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, ending[i]);
    }
    return set;
}

void hr_child_prepare(hr_child *child)
{
    *child = (hr_child){0};
    sigset_t held = held_signals();
    sigprocmask(SIG_BLOCK, &held, &child->native_mask);
    /* Were SIGCHLD ignored, the program's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->native_sigchld);
}

/* Like fork(), and gives each side its end of a socket. */
static pid_t fork_connected(int *socket)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pid_t pid = fork();
    int fault = errno;
    *socket = ends[pid == 0];
    close(ends[pid != 0]);
    if (pid < 0)
        close(*socket);
    errno = fault;
    return pid;
}

static bool number_send(int socket, int number)
{
    return TEMP_FAILURE_RETRY(send(socket, &number, sizeof number, MSG_NOSIGNAL)) == sizeof number;
}

static bool number_receive(int socket, int *number)
{
    return TEMP_FAILURE_RETRY(recv(socket, number, sizeof *number, 0)) == sizeof *number;
}

/* A signal to the whole job (Ctrl-C, `timeout`, a batch system) reaches the program by itself, and
 * many programs take a second one as an order to stop without saving. Nothing in a signal tells
 * whom else it went to, so an idle process in the same group bears witness: it answers whether it
 * got a signal too. */
static _Noreturn void witness_serve(int socket)
{
    /* A signal for everything called "headroom" is not one that the program gets. */
    prctl(PR_SET_NAME, "hr-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    dup2(socket, 0);
    close_range(1, ~0U, 0);
    for (int number; number_receive(0, &number);) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        const struct timespec sender_s_lag = {.tv_nsec = 20000000};
        number_send(0, TEMP_FAILURE_RETRY(sigtimedwait(&set, NULL, &sender_s_lag)) == number);
    }
    _exit(0);
}

static void witness_end(const hr_child *child)
{
    close(child->witness_socket);
    kill(child->witness, SIGKILL);
    waitpid(child->witness, NULL, 0);
}

int hr_child_create(hr_child *child, const char *path, char *const *argv, char *const *environment)
{
    child->witness = fork_connected(&child->witness_socket);
    if (child->witness == 0)
        witness_serve(child->witness_socket);
    if (child->witness < 0)
        return errno;
    child->pid = fork_connected(&child->socket);
    int word = errno;
    if (child->pid < 0)
        witness_end(child);
    if (child->pid != 0)
        return child->pid < 0 ? word : 0;
    if (number_receive(child->socket, &word)) {
        sigaction(SIGCHLD, &child->native_sigchld, NULL);
        sigprocmask(SIG_SETMASK, &child->native_mask, NULL);
        execvpe(path, argv, environment);
        number_send(child->socket, errno);
    }
    _exit(127);
}

int hr_child_start(hr_child *child)
{
    int fault = 0;
    number_send(child->socket, 0);
    if (number_receive(child->socket, &fault)) {
        waitpid(child->pid, NULL, 0);
        witness_end(child);
    }
    close(child->socket);
    return fault;
}

static void signal_forward(const hr_child *child, const siginfo_t *info)
{
    int witnessed = false;
    if (number_send(child->witness_socket, info->si_signo))
        number_receive(child->witness_socket, &witnessed);
    bool from_program = info->si_code <= SI_USER && info->si_pid == child->pid;
    /* The launcher's own writes raise SIGPIPE and SIGXFSZ in its name. */
    bool from_launcher = info->si_code == SI_USER && info->si_pid == getpid();
    if (from_program || from_launcher || (witnessed && getpgid(child->pid) == getpgrp()))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(child->pid, info->si_signo, info->si_value);
    else
        kill(child->pid, info->si_signo);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

void hr_child_wait(hr_child *child, hr_run *run)
{
    const sigset_t held = held_signals();
    int status = 0;
    struct rusage usage = {0};
    while (wait4(child->pid, &status, WNOHANG, &usage) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&held, &info) > 0 && info.si_signo != SIGCHLD)
            signal_forward(child, &info);
    }
    run->wall_s = (double)(hr_clock_ns() - run->start_ns) * 1e-9;
    run->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    run->user_s = seconds(usage.ru_utime);
    run->kernel_s = seconds(usage.ru_stime);
    run->page_faults = (double)(usage.ru_minflt + usage.ru_majflt);
    run->peak_memory_bytes = (double)usage.ru_maxrss * 1024;
    run->preemptions = (double)usage.ru_nivcsw;
    witness_end(child);
}
