#include "platform/cgroup.h"

#include "base/array.h"
#include "platform/system_file.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The number after `label`, or `otherwise` if there is none: "max" and -1 mean no limit. */
static double number_after(const char *text, const char *label, double otherwise)
{
    const char *at = strstr(text, label);
    if (!at)
        return otherwise;
    char *end;
    at += strlen(label);
    long long number = strtoll(at, &end, 10);
    /* Version 1 spells "no limit" as nearly 2^63. */
    return end == at || number < 0 || number >= 1LL << 62 ? otherwise : (double)number;
}

static double number_read(const char *folder, const char *name, const char *label, double otherwise)
{
    char *text = hr_system_file_read(folder, name);
    double number = number_after(text, label, otherwise);
    free(text);
    return number;
}

static bool list_has(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (;; list++) {
        const char *end = strchrnul(list, ',');
        if (end == list + length && strncmp(list, word, length) == 0)
            return true;
        if (!*end)
            return false;
        list = end;
    }
}

/* mountinfo writes a space as \040. */
static void octal_unescape(char *text)
{
    char *to = text;
    for (; *text; text++) {
        bool escape = text[0] == '\\' && strspn(text + 1, "01234567") >= 3;
        *to++ = (char)(escape ? (text[1] - '0') * 64 + (text[2] - '0') * 8 + text[3] - '0' : *text);
        text += escape ? 3 : 0;
    }
    *to = '\0';
}

/* This process's group in the hierarchy of a version 1 controller, or of version 2 for "". */
static char *group_find(const char *memberships, const char *controller)
{
    char *copy = hr_string_copy(memberships), *rest = copy, *group = NULL;
    for (char *line; !group && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && list_has(controllers, controller))
            group = hr_string_copy(line);
    }
    free(copy);
    return group;
}

typedef double (*limit_reader)(const char *folder);

/* The least limit from a group up to the mount point. In a container the mount shows only the
 * subtree under `mount_root`. */
static double ancestors_least(const char *root, const char *mount_point, const char *mount_root,
                              const char *group, limit_reader limit_read)
{
    size_t hidden = strcmp(mount_root, "/") == 0 ? 0 : strlen(mount_root);
    bool inside = strncmp(group, mount_root, hidden) == 0 &&
                  (group[hidden] == '/' || !group[hidden]) && !strstr(group, "/../");
    char *folder = hr_string_format("%s%s%s", root, mount_point, inside ? group + hidden : "");
    char *below = folder + strlen(root) + strlen(mount_point);
    double least = limit_read(folder);
    for (char *slash; (slash = strrchr(below, '/'));) {
        *slash = '\0';
        least = fmin(least, limit_read(folder));
    }
    free(folder);
    return least;
}

/* A line of mountinfo is: id parent device root mount-point ... - type source options. */
static double mount_least(const char *root, char *line, const char *memberships,
                          const char *controller, limit_reader limit_read)
{
    char *tail = strstr(line, " - cgroup"), *fields[5];
    if (!tail)
        return INFINITY;
    bool version_2 = tail[strlen(" - cgroup")] == '2';
    if (!version_2 && !list_has(strrchr(tail, ' ') + 1, controller))
        return INFINITY;
    for (size_t i = 0; i < HR_LENGTH(fields); i++)
        fields[i] = strsep(&line, " ");
    char *group = group_find(memberships, version_2 ? "" : controller);
    double least = INFINITY;
    if (group && fields[4]) {
        octal_unescape(fields[3]);
        octal_unescape(fields[4]);
        least = ancestors_least(root, fields[4], fields[3], group, limit_read);
    }
    free(group);
    return least;
}

static double groups_least(const char *root, const char *controller, limit_reader limit_read)
{
    char *memberships = hr_system_file_read(root, "proc/self/cgroup");
    char *mounts = hr_system_file_read(root, "proc/self/mountinfo"), *rest = mounts;
    double least = INFINITY;
    for (char *line; (line = strsep(&rest, "\n"));)
        least = fmin(least, mount_least(root, line, memberships, controller, limit_read));
    free(mounts);
    free(memberships);
    return least;
}

/* Each reader tries both versions' files, whose names do not clash. */

static double cpus_read(const char *folder)
{
    return fmin(number_read(folder, "cpu.max", "", INFINITY) /
                    number_read(folder, "cpu.max", " ", 1),
                number_read(folder, "cpu.cfs_quota_us", "", INFINITY) /
                    number_read(folder, "cpu.cfs_period_us", "", 1));
}

static double memory_limit_read(const char *folder)
{
    return fmin(fmin(number_read(folder, "memory.max", "", INFINITY),
                     number_read(folder, "memory.high", "", INFINITY)),
                number_read(folder, "memory.limit_in_bytes", "", INFINITY));
}

/* Cached files count as used, but the kernel drops them before it kills anything. */
static double memory_left_read(const char *folder)
{
    double limit = memory_limit_read(folder);
    if (isinf(limit))
        return limit;
    double used = number_read(folder, "memory.current", "",
                              number_read(folder, "memory.usage_in_bytes", "", 0));
    char *stat = hr_system_file_read(folder, "memory.stat");
    double files =
        number_after(stat, "\ntotal_inactive_file ", number_after(stat, "\ninactive_file ", 0)) +
        number_after(stat, "\ntotal_active_file ", number_after(stat, "\nactive_file ", 0));
    free(stat);
    return fmax(0, limit - fmax(0, used - files));
}

hr_cgroup_limits hr_cgroup_limits_read(const char *root)
{
    return (hr_cgroup_limits){groups_least(root, "cpu", cpus_read),
                              groups_least(root, "memory", memory_limit_read)};
}

double hr_memory_available_bytes(const char *root)
{
    return fmin(1024 * number_read(root, "proc/meminfo", "MemAvailable:", INFINITY),
                groups_least(root, "memory", memory_left_read));
}
