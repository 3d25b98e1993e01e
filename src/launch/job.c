#include "launch/job.h"

#include "base/clock.h"
#include "base/directory.h"
#include "base/file.h"
#include "launch/launch.h"
#include "machine/files/machine_file.h"
#include "platform/host.h"
#include "recording/files/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* How long a rank waits: for one that may never come, for work that another is known to be
 * doing, for another to rename a folder, and for its launcher to read the answer. */
static const double LATE_RANK_S = 5, WORK_S = 90, MOVE_S = 2, READER_S = 1;

enum { MOST_CPUS = 8192 };

typedef cpu_set_t cpu_mask[MOST_CPUS / CPU_SETSIZE];

#define JOB_MARK "%s/" HR_JOB_RANKS "/job-%08x"
#define REPORT_MARK "%s/reporting"

/* Sleeps for a tenth of the time waited so far. False once the time is up. */
static bool waits_on(double since_s, double limit_s)
{
    double waited_s = hr_clock_s() - since_s;
    if (waited_s < limit_s)
        usleep((useconds_t)(1e6 * fmin(0.2, 0.0005 + waited_s / 10)));
    return waited_s < limit_s;
}

/* These two free the path. */

static bool exists(char *path)
{
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static bool creates(char *path)
{
    int fd = hr_file_create_private(path, O_WRONLY | O_EXCL);
    free(path);
    return fd >= 0 && close(fd) == 0;
}

static bool folder_prepare(const hr_folder *folder, const hr_rank *rank, char *const *command,
                           hr_error *error)
{
    hr_recording empty = {.run = hr_run_describe(command)};
    /* The mark comes first: a manifest without it is another run's. */
    bool ok = (hr_directory_create(hr_path_in(folder->path, HR_JOB_RANKS).text) &&
               (!rank || creates(hr_string_format(JOB_MARK, folder->path, rank->job)))) ||
              hr_fail(error, "cannot write in %s: %s; name another folder with -o", folder->path,
                      strerror(errno));
    ok = ok && hr_manifest_write(folder->manifest, &empty.run, HR_JOB_RANKS, error);
    if (ok)
        flock(folder->lock_fd, LOCK_SH); /* which every rank holds too */
    hr_recording_free(&empty);
    return ok;
}

bool hr_job_begin(const hr_folder *folder, char *const *command, hr_error *error)
{
    return folder_prepare(folder, NULL, command, error);
}

/* Fails if the rank has been there before, in a killed job that had the same name. */
static bool rank_enter(hr_job *job, const char *path)
{
    char *own = hr_string_format("%s/" HR_JOB_RANKS "/%u", path, job->rank.rank);
    if (!hr_directory_create(own)) {
        free(own);
        return false;
    }
    job->rank_folder = own;
    if (!job->folder.path) {
        job->folder = hr_folder_at(path);
        job->folder.lock_fd = open(job->folder.lock, O_RDWR | O_CLOEXEC);
        flock(job->folder.lock_fd, LOCK_SH | LOCK_NB);
    }
    return true;
}

/* Ranks may run different programs, so the folder's name is not known. */
static bool default_folder_enter(hr_job *job)
{
    char *pattern = hr_string_format(JOB_MARK, "*.headroom", job->rank.job);
    glob_t found = {0};
    glob(pattern, GLOB_PERIOD, NULL, &found);
    bool entered = false;
    for (size_t i = 0; !entered && i < found.gl_pathc; i++) {
        *strchr(found.gl_pathv[i], '/') = '\0';
        entered = rank_enter(job, found.gl_pathv[i]);
    }
    globfree(&found);
    free(pattern);
    return entered;
}

typedef enum { FOLDER_ENTERED, FOLDER_TAKEN, FOLDER_FAILED } entry;

/* Of the ranks that try at once, one claims the folder. The others wait until it says whose it is.
 */
static entry folder_enter(hr_job *job, const char *path, char *const *command, hr_error *error)
{
    double since_s = hr_clock_s();
    hr_path manifest = hr_path_in(path, "manifest.json");
    entry result = FOLDER_TAKEN;
    if (access(manifest.text, F_OK) != 0 && hr_folder_claim(path, NULL, &job->folder, error)) {
        result = folder_prepare(&job->folder, &job->rank, command, error) && rank_enter(job, path)
                     ? FOLDER_ENTERED
                     : FOLDER_FAILED;
    } else if (access(path, W_OK) != 0 && access(manifest.text, F_OK) != 0) {
        result = FOLDER_FAILED;
    } else {
        while (access(manifest.text, F_OK) != 0 && waits_on(since_s, LATE_RANK_S))
            ;
        if (exists(hr_string_format(JOB_MARK, path, job->rank.job)) && rank_enter(job, path))
            result = FOLDER_ENTERED;
    }
    return result;
}

/* Any rank may be the one that moves it. The others find it locked meanwhile, or gone. */
static void earlier_move(hr_job *job, const char *path)
{
    char *mark = hr_string_format(JOB_MARK, path, job->rank.job);
    double since_s = hr_clock_s();
    while (exists(hr_string_format("%s/manifest.json", path)) && access(mark, F_OK) != 0 &&
           !(job->moved_to = hr_folder_move_aside(path, mark)) && waits_on(since_s, MOVE_S))
        ;
    free(mark);
}

static bool default_folder_join(hr_job *job, char *const *command, hr_error *error)
{
    double since_s = hr_clock_s();
    do {
        if (default_folder_enter(job))
            return true;
    } while (job->rank.rank != 0 && waits_on(since_s, LATE_RANK_S));
    entry result = FOLDER_TAKEN;
    for (int number = 1; result == FOLDER_TAKEN; number++) {
        char *path = hr_folder_default_name(command[0], number, "headroom");
        result = folder_enter(job, path, command, error);
        free(path);
    }
    return result == FOLDER_ENTERED;
}

bool hr_job_join(hr_job *job, const char *requested, char *const *command, hr_error *error)
{
    if (job->folder.path)
        hr_folder_free(&job->folder);
    job->folder = (hr_folder){.lock_fd = -1};
    if (job->launched)
        return rank_enter(job, requested) ||
               hr_fail(
                   error,
                   "rank %u cannot write in %s: %s; with -o, name a folder that all hosts share",
                   job->rank.rank, requested, strerror(errno));
    if (!requested)
        return default_folder_join(job, command, error);
    if (job->in_batch)
        earlier_move(job, requested);
    entry result = folder_enter(job, requested, command, error);
    if (result == FOLDER_TAKEN)
        hr_error_set(error, HR_FOLDER_NOT_EMPTY, requested);
    return result == FOLDER_ENTERED;
}

void hr_job_withdraw(const hr_job *job)
{
    hr_tree_remove(job->rank_folder);
}

/* The mark of a host holds the CPUs of each of its ranks. */
static void cpus_declare(const char *mark)
{
    cpu_mask own = {0};
    sched_getaffinity(0, sizeof own, own);
    int fd = open(mark, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd >= 0) {
        (void)!write(fd, own, sizeof own); /* without it, fewer CPUs are measured */
        close(fd);
    }
}

static void declared_cpus_add(const char *mark, uint32_t ranks, cpu_mask all)
{
    int fd = open(mark, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    double since_s = hr_clock_s();
    cpu_mask one;
    for (uint32_t found = 0; found < ranks;) {
        if (pread(fd, one, sizeof one, (off_t)(found * sizeof one)) == sizeof one) {
            CPU_OR_S(sizeof one, all, all, one);
            found++;
        } else if (!waits_on(since_s, LATE_RANK_S)) {
            break;
        }
    }
    close(fd);
}

/* The launcher binds each rank to a few CPUs. Its own process has the job's whole set; but that of
 * a batch system may have other jobs' CPUs too, so there only the ranks' count. */
static bool machine_obtain(const hr_job *job, const char *mark, hr_machine_options options,
                           hr_machine *machine, hr_error *error)
{
    cpu_mask own = {0}, all = {0};
    sched_getaffinity(0, sizeof own, own);
    if (job->in_batch && !job->rank.on_host_is_estimate)
        declared_cpus_add(mark, job->rank.on_host, all);
    else
        sched_getaffinity(job->rank.starter, sizeof all, all);
    CPU_OR_S(sizeof all, all, all, own);
    sched_setaffinity(0, sizeof all, all); /* an empty mask changes nothing */
    bool ok = hr_machine_obtain(options, machine, error);
    sched_setaffinity(0, sizeof own, own);
    return ok;
}

bool hr_job_machine(const hr_job *job, hr_machine_options options, hr_machine *machine,
                    hr_error *error)
{
    const struct utsname system = hr_this_system();
    char *path =
        hr_string_format("%s/" HR_JOB_RANKS "/host-%08lx.json", job->folder.path,
                         crc32_z(0, (const Bytef *)system.nodename, strlen(system.nodename)));
    char *mark = hr_string_format("%s.mark", path);
    double since_s = hr_clock_s();
    bool measures = creates(hr_string_copy(mark));
    cpus_declare(mark);
    while (!measures && access(path, F_OK) != 0 && access(mark, F_OK) == 0 &&
           waits_on(since_s, WORK_S))
        ;
    hr_error ignored;
    bool ok = (!measures && hr_machine_file_read(path, machine, &ignored)) ||
              machine_obtain(job, mark, options, machine, error);
    if (measures && !(ok && hr_machine_file_write(path, machine, &ignored)))
        unlink(mark);
    free(mark);
    free(path);
    return ok;
}

typedef struct {
    uint32_t entered, ended;
} census;

static census census_take(const hr_job *job)
{
    census ranks = {0};
    DIR *folder = opendir(hr_path_in(job->folder.path, HR_JOB_RANKS).text);
    for (const struct dirent *item; folder && (item = readdir(folder));) {
        size_t digits = strspn(item->d_name, "0123456789");
        ranks.entered += digits && !item->d_name[digits];
        ranks.ended += digits && item->d_name[digits];
    }
    if (folder)
        closedir(folder);
    return ranks;
}

/* Whether all ranks have ended, or all that came in time. */
static bool all_end(const hr_job *job, double stay_s)
{
    for (double since_s = hr_clock_s();;) {
        census ranks = census_take(job);
        bool running = ranks.ended < ranks.entered;
        if (ranks.entered == 0 || (!running && ranks.entered >= job->rank.size))
            return true;
        if (!waits_on(since_s, running || job->launched ? stay_s : LATE_RANK_S))
            return !running;
    }
}

hr_job_end hr_job_leave(const hr_job *job, double stay_s)
{
    bool failed = stay_s > 0;
    creates(hr_string_format("%s.ended", job->rank_folder));
    bool over = all_end(job, stay_s);
    if (job->launched || !over)
        return failed && !job->launched ? HR_JOB_DOUBTFUL : HR_JOB_LEFT;
    char *mark = hr_string_format(JOB_MARK, job->folder.path, job->rank.job);
    char *reporting = hr_string_format(REPORT_MARK, job->folder.path);
    bool last = rename(mark, reporting) == 0;
    double since_s = hr_clock_s();
    while (!last && failed && access(reporting, F_OK) == 0 && waits_on(since_s, WORK_S))
        ;
    free(reporting);
    free(mark);
    return last ? HR_JOB_LAST : HR_JOB_LEFT;
}

/* A launcher may drop what it has not yet read from a rank that has ended. */
static void answer_await_reader(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode))
        return;
    double since_s = hr_clock_s();
    int unread = 0;
    while (ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0 &&
           waits_on(since_s, READER_S))
        ;
}

void hr_job_reported(const hr_job *job)
{
    answer_await_reader();
    char *reporting = hr_string_format(REPORT_MARK, job->folder.path);
    unlink(reporting);
    free(reporting);
}

void hr_job_free(hr_job *job)
{
    hr_folder_free(&job->folder);
    free(job->rank_folder);
    free(job->moved_to);
}
