#include "recording/merge/logged_time.h"

/* Below this share of a block's runs, its unlogged time is too little to scale up. */
static const double least_unlogged = 0.1;

/* Logged code itself, without the simulation, takes about this much longer than the same unlogged.
 */
static const double usual_slowdown = 2;

/* The block that holds the sample, or NULL. Samples come in order, and `*next` keeps the place. */
static const hr_block *block_find(const hr_recording *recording, const hr_sample *sample,
                                  size_t *next)
{
    for (; *next < recording->blocks.count; ++*next) {
        const hr_block *block = &recording->blocks.items[*next];
        if (block->module > sample->module ||
            (block->module == sample->module && block->address + block->length > sample->address))
            return block->module == sample->module && block->address <= sample->address ? block
                                                                                        : NULL;
    }
    return NULL;
}

void hr_logged_time_replace(hr_recording *recording)
{
    double logged_ns = 0, given_ns = 0;
    size_t next = 0;
    HR_EACH (sample, recording->samples) {
        const hr_block *block = block_find(recording, sample, &next);
        double unlogged = block ? 1 - (double)block->logged / (double)block->count : 1;
        double time_ns = (double)sample->time_ns;
        if (sample->kind == HR_TIME_LOGGED && unlogged < least_unlogged) {
            sample->kind = HR_TIME_COUNTED;
            sample->time_ns = (uint64_t)(time_ns / usual_slowdown);
        } else if (sample->kind == HR_TIME_LOGGED) {
            logged_ns += time_ns;
        } else if (sample->kind <= HR_TIME_INSERTED && unlogged >= least_unlogged) {
            sample->time_ns = (uint64_t)(time_ns / unlogged);
            given_ns += (double)sample->time_ns - time_ns;
        }
    }
    /* The threads' time still adds up. */
    double left = logged_ns > given_ns ? 1 - given_ns / logged_ns : 0;
    HR_EACH (sample, recording->samples) {
        if (sample->kind == HR_TIME_LOGGED) {
            sample->kind = HR_TIME_ENGINE;
            sample->time_ns = (uint64_t)((double)sample->time_ns * left);
        }
    }
}
