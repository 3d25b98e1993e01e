#include "profile/view/io.h"

#include "base/words.h"
#include "output/json_members.h"
#include "recording/io.h"

#include <stdlib.h>

static const char *const kind_names[HR_FILE_KINDS] = {"file", "pipe", "terminal", "system"};
static const char *const call_names[HR_IO_KINDS] = {"read", "write", "open", "other"};

static void counts_write(hr_output *stream, const hr_io_counts *counts)
{
    static const char *const keys[] = {"calls", "time_s", "bytes", "small_calls"};
    hr_output_text(stream, "\"time_s\":");
    hr_output_number(stream, hr_io_time_s(counts), "null");
    number_write(stream, "calls", hr_io_calls(counts));
    for (size_t kind = 0; kind < HR_IO_KINDS; kind++) {
        bool moves = kind < HR_IO_DIRECTIONS;
        const double values[] = {(double)counts->calls[kind], (double)counts->time_ns[kind] / 1e9,
                                 moves ? (double)counts->bytes[kind] : 0,
                                 moves ? (double)counts->small_calls[kind] : 0};
        group_write(stream, call_names[kind], keys, values, moves ? 4 : 2);
    }
}

void hr_io_write_json(hr_output *stream, const hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    key_write(stream, "io");
    if (!hr_io_is_known(recording)) {
        hr_output_text(stream, "null");
        return;
    }
    hr_io_counts total = hr_io_total(recording);
    hr_output_text(stream, "{");
    counts_write(stream, &total);
    hr_output_text(stream, ",\"files\":[");
    HR_EACH (file, recording->files) {
        hr_output_text(stream, file == recording->files.items ? "\n{" : ",\n{");
        counts_write(stream, &file->counts);
        string_write(stream, "path", file->path);
        string_write(stream, "kind", kind_names[hr_file_kind_of(file)]);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

/* Tells of the kind of call that takes the most time. */
static void file_print(FILE *out, const hr_file_use *file)
{
    static const char *const verbs[HR_IO_KINDS] = {"read", "written", "opens",
                                                   "seeks, syncs and other calls"};
    const hr_io_counts *counts = &file->counts;
    size_t most = 0;
    for (size_t kind = 1; kind < HR_IO_KINDS; kind++)
        most = counts->time_ns[kind] > counts->time_ns[most] ? kind : most;
    double calls = (double)counts->calls[most];
    char *path = hr_words_printable(file->path, 40);
    fprintf(out, "I/O %s  %s: ", hr_word_seconds(hr_io_time_s(counts)).text, path);
    if (most < HR_IO_DIRECTIONS)
        fprintf(out, "%s %s in %s call%s\n", hr_word_bytes((double)counts->bytes[most]).text,
                verbs[most], hr_word_count(calls).text, calls == 1 ? "" : "s");
    else
        fprintf(out, "mostly in %s (%s)\n", verbs[most], hr_word_count(calls).text);
    free(path);
}

char *hr_io_summary(const hr_profile *profile)
{
    const double least_share = 0.02, least_s = 0.005;
    const hr_recording *recording = profile->recording;
    if (profile->time.io_s < least_share * profile->time.total_s || profile->time.io_s < least_s)
        return NULL;
    char *text = NULL;
    size_t size = 0, lines = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    /* A pipe may be waited on while other threads work, so files are the first suspects. */
    double stored_s = 0;
    HR_EACH (file, recording->files)
        stored_s += hr_file_kind_of(file) == HR_FILE_STORED ? hr_io_time_s(&file->counts) : 0;
    HR_EACH (file, recording->files) {
        bool suspect = hr_file_kind_of(file) == HR_FILE_STORED || stored_s < profile->time.io_s / 2;
        if (suspect && hr_io_time_s(&file->counts) >= profile->time.io_s / 5 && lines++ < 2)
            file_print(out, file);
    }
    hr_io_counts total = hr_io_total(recording);
    if (!lines)
        fprintf(out, "I/O %s  in %s calls, spread over many files\n",
                hr_word_seconds(profile->time.io_s).text, hr_word_count(hr_io_calls(&total)).text);
    fclose(out);
    return text;
}
