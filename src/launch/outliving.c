/* A process has no live file just after a fork, during an exec, or without the runtime. It is then
 * known by the live folder in its environment. Adopting orphans would be simpler, but a program
 * could tell. */
#include "launch/outliving.h"

#include "base/clock.h"
#include "base/directory.h"
#include "launch/live_folder.h"
#include "platform/system_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Whether a list of the process has this word; any word if that is NULL. */
static bool list_holds(pid_t pid, const char *list, const char *word)
{
    char *path = hr_string_format("/proc/%d/%s", pid, list), *next = NULL;
    FILE *in = fopen(path, "re");
    bool holds = false;
    for (size_t room = 0; in && !holds && getdelim(&next, &room, '\0', in) > 0;)
        holds = !word || strcmp(next, word) == 0;
    if (in)
        fclose(in);
    free(next);
    free(path);
    return holds;
}

/* In the middle of an exec it has a program, and no arguments or environment yet. */
static bool is_in_exec(pid_t pid)
{
    char *path = hr_string_format("/proc/%d/exe", pid), first;
    bool in_exec = !list_holds(pid, "cmdline", NULL) && readlink(path, &first, 1) > 0;
    free(path);
    return in_exec;
}

static char *entry_read(pid_t pid, const char *name)
{
    char *folder = hr_string_format("/proc/%d", pid), *text = hr_system_file_read(folder, name);
    free(folder);
    return text;
}

/* In the kernel's clock ticks since it was booted; 0 if the process is gone. */
static unsigned long start_ticks(pid_t pid)
{
    enum { FIELDS_AFTER_NAME = 20 };
    char *line = entry_read(pid, "stat"), *at = strrchr(line, ')');
    for (int i = 0; at && i < FIELDS_AFTER_NAME; i++)
        at = strchr(at + 1, ' ');
    unsigned long ticks = at ? strtoul(at, NULL, 10) : 0;
    free(line);
    return ticks;
}

/* An earlier run may have had the same folder. An exec may begin or end between two looks. */
static bool may_belong(pid_t pid, const char *live)
{
    if (pid == getpid() || start_ticks(pid) < start_ticks(getpid()))
        return false;
    char *setting = hr_string_format(HR_ENV_LIVE "=%s", live);
    bool belongs = list_holds(pid, "environ", setting) || is_in_exec(pid) ||
                   list_holds(pid, "environ", setting);
    free(setting);
    return belongs;
}

/* The program starts in Headroom's process group. */
static pid_t group_search(const char *live)
{
    pid_t found = 0, group = getpgrp();
    hr_strings paths = hr_directory_list("/proc", "[1-9]*");
    HR_EACH (path, paths) {
        pid_t pid = (pid_t)strtol(basename(*path), NULL, 10);
        if (!found && getpgid(pid) == group && may_belong(pid, live))
            found = pid;
    }
    hr_strings_free(&paths);
    return found;
}

pid_t hr_outliving_await(const char *live, hr_run *run)
{
    enum { PAUSE_US = 2000 };
    const double patience_s = 0.1;
    for (double start_s = hr_clock_s();; usleep(PAUSE_US)) {
        double waited_s = hr_clock_s() - start_s;
        pid_t pid = group_search(live);
        pid = pid ? pid : hr_live_folder_user(live, may_belong);
        if (!pid)
            return 0;
        if (waited_s >= patience_s) {
            run->wall_s += hr_clock_s() - start_s;
            return pid;
        }
    }
}

void hr_outliving_note(hr_recording *recording, pid_t pid)
{
    for (size_t i = recording->processes.count; i-- > 0;) {
        hr_process *process = &recording->processes.items[i];
        if (process->pid == (uint32_t)pid && process->end == HR_END_UNSEEN) {
            process->cut = process->cut ? process->cut : HR_CUT_OUTLIVED;
            return;
        }
    }
    char *name = entry_read(pid, "comm");
    name[strcspn(name, "\n")] = '\0';
    HR_PUSH(recording->processes,
            (hr_process){.name = name, .pid = (uint32_t)pid, .cut = HR_CUT_OUTLIVED});
}
