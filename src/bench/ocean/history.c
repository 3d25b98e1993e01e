#include "bench/ocean/history.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>

static bool failure_share(const hr_ocean_history *history, hr_error *error)
{
    bool ok = !history->failure ||
              hr_fail(error, "cannot write %s: %s", history->path, strerror(history->failure));
    return hr_ranks_agree(history->post.ranks, ok, error);
}

bool hr_ocean_history_open(hr_ocean_history *history, const char *path, const hr_ranks *ranks,
                           const hr_layout *layout, hr_error *error)
{
    *history = (hr_ocean_history){path, .post.ranks = ranks, .layout = layout};
    if (ranks->rank == 0) {
        hr_grid_box last = layout->blocks.items[layout->blocks.count - 1].box;
        history->file = fopen(path, "we");
        if (history->file)
            history->whole =
                hr_field_create((hr_grid_box){0, 0, last.x + last.width, last.y + last.height});
        else
            history->failure = errno;
    }
    return failure_share(history, error);
}

static void whole_write(hr_ocean_history *history)
{
    hr_grid_box box = history->whole.box;
    for (long y = 0; y < box.height && !history->failure; y++)
        if (!fwrite(hr_field_row(&history->whole, y), (size_t)box.width * sizeof(double), 1,
                    history->file))
            history->failure = errno;
    if (!history->failure && fflush(history->file) != 0)
        history->failure = errno;
}

void hr_ocean_history_write(hr_ocean_history *history, const hr_field *tile)
{
    double start_s = hr_clock_s();
    hr_halo gather = {.post = &history->post};
    hr_halo_add_sent(&gather, 0, tile, tile->box);
    if (history->file)
        HR_EACH (block, history->layout->blocks)
            hr_halo_add_received(&gather, block->rank, &history->whole, block->box);
    hr_halo_exchange(&gather);
    hr_halo_free(&gather);
    if (history->file)
        whole_write(history);
    history->records++;
    history->time_s += hr_clock_s() - start_s;
}

bool hr_ocean_history_close(hr_ocean_history *history, hr_error *error)
{
    if (history->file && fclose(history->file) != 0 && !history->failure)
        history->failure = errno;
    hr_field_free(&history->whole);
    return failure_share(history, error);
}
