#include "recording/io.h"

#include "base/dictionary.h"
#include "base/sort.h"
#include "base/string_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 5000 };

static const struct {
    const char *prefix;
    hr_file_kind kind;
} places[] = {
    {"[standard", HR_FILE_PIPE},   {"[pipes", HR_FILE_PIPE},        {"[sockets", HR_FILE_PIPE},
    {"/dev/shm/", HR_FILE_STORED}, {"/dev/pts/", HR_FILE_TERMINAL}, {"/dev/tty", HR_FILE_TERMINAL},
    {"/dev/", HR_FILE_SYSTEM},     {"/proc/", HR_FILE_SYSTEM},      {"/sys/", HR_FILE_SYSTEM},
};

hr_file_kind hr_file_kind_of(const hr_file_use *file)
{
    for (size_t i = 0; i < HR_LENGTH(places); i++)
        if (hr_starts_with(file->path, places[i].prefix))
            return places[i].kind;
    return HR_FILE_STORED;
}

static double kinds_sum(const uint64_t values[HR_IO_KINDS])
{
    double sum = 0;
    for (size_t kind = 0; kind < HR_IO_KINDS; kind++)
        sum += (double)values[kind];
    return sum;
}

double hr_io_time_s(const hr_io_counts *counts)
{
    return kinds_sum(counts->time_ns) / 1e9;
}

double hr_io_calls(const hr_io_counts *counts)
{
    return kinds_sum(counts->calls);
}

static void counts_add(hr_io_counts *sum, const hr_io_counts *part)
{
    for (size_t kind = 0; kind < HR_IO_KINDS; kind++) {
        sum->calls[kind] += part->calls[kind];
        sum->time_ns[kind] += part->time_ns[kind];
    }
    for (size_t direction = 0; direction < HR_IO_DIRECTIONS; direction++) {
        sum->bytes[direction] += part->bytes[direction];
        sum->small_calls[direction] += part->small_calls[direction];
    }
    sum->kernel_ns += part->kernel_ns;
}

hr_io_counts hr_io_total(const hr_recording *recording)
{
    hr_io_counts total = {0};
    HR_EACH (file, recording->files)
        counts_add(&total, &file->counts);
    return total;
}

/* A rank talks to its launcher through a socket. One that has none starts its own, on a pipe. */
double hr_io_launcher_wait_s(const hr_recording *recording, const hr_file_use *file)
{
    bool is_alone = !recording->run.ranks && recording->trace.ranks == 1;
    if (!hr_starts_with(file->path, is_alone ? "[pipes" : "[sockets"))
        return 0;
    double most_s = 0;
    HR_EACH (process, recording->trace.processes)
        most_s += hr_trace_launcher_wait_s(process);
    return fmin(most_s, hr_io_time_s(&file->counts));
}

/* Rows from `named` on lose their names. */
static void paths_join(hr_recording *recording, size_t named)
{
    hr_dictionary rows = {0};
    hr_file_use *files = recording->files.items;
    uint32_t kept = 0;
    for (size_t i = 0; i < recording->files.count; i++) {
        hr_file_use file = files[i];
        const char *path = i < named ? file.path : HR_IO_OTHER_FILES;
        uint32_t row = hr_dictionary_index(&rows, path, strlen(path) + 1, kept);
        if (row == kept)
            files[kept++] = (hr_file_use){hr_string_copy(path), file.counts};
        else
            counts_add(&files[row].counts, &file.counts);
        free(file.path);
    }
    recording->files.count = kept;
    hr_dictionary_free(&rows);
    HR_SORT_BY(file, recording->files, hr_sort_falling(kinds_sum(file->counts.time_ns)));
}

void hr_io_merge(hr_recording *recording)
{
    paths_join(recording, SIZE_MAX);
    if (recording->files.count > MOST_FILES + 1)
        paths_join(recording, MOST_FILES);
}
