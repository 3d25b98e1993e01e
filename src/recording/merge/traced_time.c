#include "recording/merge/traced_time.h"

/* Below this share of a block's runs, its untraced time is too little to scale up. */
static const double least_untraced = 0.1;

/* Traced code itself, without the simulation, takes about this much longer than the same untraced.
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

void hr_traced_time_replace(hr_recording *recording)
{
    double traced_ns = 0, given_ns = 0;
    size_t next = 0;
    HR_EACH (sample, recording->samples) {
        const hr_block *block = block_find(recording, sample, &next);
        double untraced = block ? 1 - (double)block->traced / (double)block->count : 1;
        double time_ns = (double)sample->time_ns;
        if (sample->kind == HR_TIME_TRACED && untraced < least_untraced) {
            sample->kind = HR_TIME_COUNTED;
            sample->time_ns = (uint64_t)(time_ns / usual_slowdown);
        } else if (sample->kind == HR_TIME_TRACED) {
            traced_ns += time_ns;
        } else if (sample->kind <= HR_TIME_INSERTED && untraced >= least_untraced) {
            sample->time_ns = (uint64_t)(time_ns / untraced);
            given_ns += (double)sample->time_ns - time_ns;
        }
    }
    /* The threads' time still adds up. */
    double left = traced_ns > given_ns ? 1 - given_ns / traced_ns : 0;
    HR_EACH (sample, recording->samples) {
        if (sample->kind == HR_TIME_TRACED) {
            sample->kind = HR_TIME_ENGINE;
            sample->time_ns = (uint64_t)((double)sample->time_ns * left);
        }
    }
}
