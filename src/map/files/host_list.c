#include "map/files/host_list.h"

#include "base/dictionary.h"
#include "base/files/text_reader.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SLOTS = 1 << 20, MOST_BYTES = 64 << 20 };

typedef struct {
    hr_rank_hosts *hosts;
    hr_dictionary index;
    bool has_counts;
    uint32_t last; /* the host that was named last */
    size_t total;
} reader;

bool hr_host_name_is_plain(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    return *name && *name != '-' && !name[strspn(name, allowed)];
}

/* Each mention of a host has brought one slot already. */
static bool slots_add(reader *self, const char *digits)
{
    unsigned long slots = strtoul(digits, NULL, 10);
    if (digits[strspn(digits, "0123456789")] || slots < 1 || slots > MOST_SLOTS)
        return false;
    self->has_counts = true;
    self->total += slots - 1;
    return (self->hosts->items[self->last].slots += (uint32_t)slots - 1) <= MOST_SLOTS;
}

static bool host_add(reader *self, const char *word)
{
    size_t length = strcspn(word, ":");
    char *name = hr_string_format("%.*s", (int)length, word);
    bool ok = hr_host_name_is_plain(name);
    if (ok) {
        self->last = hr_dictionary_index(&self->index, name, length, self->hosts->count);
        if (self->last < self->hosts->count)
            self->has_counts = true;
        else
            HR_PUSH(*self->hosts, (hr_rank_host){hr_string_copy(name), 0});
        self->hosts->items[self->last].slots++;
        self->total++;
    }
    free(name);
    return ok && (!word[length] || slots_add(self, word + length + 1));
}

static const char remedy[] =
    "write NAME or NAME:SLOTS; `scontrol show hostnames` expands Slurm's ranges";

static bool file_read(reader *self, const char *path, hr_error *error)
{
    hr_text_reader text;
    if (!hr_text_open(&text, path, MOST_BYTES, error))
        return false;
    bool ok = true;
    while (ok && hr_text_filled_line_next(&text)) {
        ok = host_add(self, text.word) || hr_text_word_refuse(&text, "a host", remedy);
        while (ok && hr_text_word_next(&text)) {
            const char *sign = strchr(text.word, '=');
            ok = (sign && sign > text.word &&
                  (strncasecmp(text.word, "slots=", 6) != 0 || slots_add(self, sign + 1))) ||
                 hr_text_word_refuse(&text, "a count of slots",
                                     "write slots=4, and one host a line");
        }
    }
    hr_text_close(&text);
    return ok;
}

static bool list_read(reader *self, const char *list, hr_error *error)
{
    char *copy = hr_words_printable(list, SIZE_MAX), *rest;
    bool ok = true;
    for (char *word = strtok_r(copy, ", ", &rest); ok && word; word = strtok_r(NULL, ", ", &rest))
        ok = host_add(self, word) ||
             hr_fail(error, "--hosts: \"%s\" is neither a file nor a host; %s", word, remedy);
    free(copy);
    return ok;
}

bool hr_hosts_read(const char *file_or_list, uint32_t ranks, hr_rank_hosts *hosts, hr_error *error)
{
    reader self = {.hosts = hosts};
    struct stat status;
    bool is_file = stat(file_or_list, &status) == 0 && !S_ISDIR(status.st_mode);
    bool ok = (is_file ? file_read : list_read)(&self, file_or_list, error);
    hr_dictionary_free(&self.index);
    if (!ok || self.has_counts || !hosts->count)
        return ok && (self.total >= ranks ||
                      hr_fail(error, "--hosts has %zu slots for %u ranks; add hosts or slots",
                              self.total, ranks));
    for (size_t i = 0; i < hosts->count; i++)
        hosts->items[i].slots =
            (uint32_t)(ranks / hosts->count + (i < ranks % hosts->count ? 1 : 0));
    return true;
}

void hr_hosts_free(hr_rank_hosts *hosts)
{
    HR_EACH (host, *hosts)
        free(host->name);
    free(hosts->items);
}
