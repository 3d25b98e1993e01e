#include "platform/slurm_list.h"

#include "base/string_list.h"

#include <stdlib.h>
#include <string.h>

hr_slurm_counts hr_slurm_list_read(const char *list, uint32_t host)
{
    hr_slurm_counts counts = {0};
    double hosts_before = 0;
    while (list) {
        char *end;
        unsigned long count = strtoul(list, &end, 10);
        double repeats = hr_starts_with(end, "(x") ? (double)strtoul(end + 2, &end, 10) : 1;
        if (host >= hosts_before)
            counts.of_host = (uint32_t)count;
        counts.total += (double)count * repeats;
        hosts_before += repeats;
        const char *comma = strchr(end, ',');
        list = comma ? comma + 1 : NULL;
    }
    return counts;
}
