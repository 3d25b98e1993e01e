#include "bench/result.h"

#include "base/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double laggard_speed = 0.9;

typedef struct {
    int first_rank, ranks;
    double time_s; /* summed over its ranks */
} node;

static void laggard_add(hr_bench_report *report, hr_bench_laggard found)
{
    HR_EACH (known, report->laggards)
        if (!strcmp(known->host, found.host) && !strcmp(known->benchmark, found.benchmark)) {
            known->speed = fmin(known->speed, found.speed);
            return;
        }
    found.host = hr_string_copy(found.host);
    HR_PUSH(report->laggards, found);
}

/* The peers come fastest first. Leave out any one of the slower half, and the median is the same.
 */
static void peers_compare(hr_bench_report *report, const char *benchmark, const node *peers,
                          size_t count)
{
    for (size_t i = count / 2; count > 1 && i < count; i++) {
        double speed =
            (peers[(count - 2) / 2].time_s + peers[(count - 1) / 2].time_s) / 2 / peers[i].time_s;
        if (speed <= laggard_speed)
            laggard_add(report, (hr_bench_laggard){report->places.items[peers[i].first_rank].host,
                                                   benchmark, speed});
    }
}

void hr_bench_laggards_find(hr_bench_report *report, const char *benchmark, const double *own_s)
{
    node *nodes = hr_allocate(report->places.count, sizeof *nodes);
    for (size_t rank = 0; rank < report->places.count; rank++) {
        node *own = &nodes[report->places.items[rank].node];
        own->first_rank = report->places.items[rank].node;
        own->ranks++;
        own->time_s += own_s[rank];
    }
    size_t count = 0;
    for (size_t i = 0; i < report->places.count; i++)
        if (nodes[i].time_s > 0)
            nodes[count++] = nodes[i];
    HR_SORT_ITEMS(each, nodes, count, (unsigned)each->ranks, hr_sort_rising(each->time_s));
    for (size_t first = 0, end = 1; first < count; end++)
        if (end == count || nodes[end].ranks != nodes[first].ranks) {
            peers_compare(report, benchmark, nodes + first, end - first);
            first = end;
        }
    free(nodes);
}
