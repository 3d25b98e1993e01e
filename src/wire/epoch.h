/* Coarse time since a start. An epoch lasts 4 ms at first, and later an eighth to a sixteenth of
 * the time so far, so a year has fewer than 256. */
#ifndef HR_WIRE_EPOCH_H
#define HR_WIRE_EPOCH_H

#include <stdint.h>

enum { HR_EPOCH_UNIT_BITS = 22, HR_EPOCHS_AN_OCTAVE = 8, HR_EPOCHS = 256 };

static inline uint32_t hr_epoch_at(uint64_t elapsed_ns)
{
    uint64_t units = elapsed_ns >> HR_EPOCH_UNIT_BITS;
    uint32_t epoch = 0;
    for (; units >= UINT64_C(2) * HR_EPOCHS_AN_OCTAVE; units /= 2)
        epoch += HR_EPOCHS_AN_OCTAVE;
    return epoch + units < HR_EPOCHS ? epoch + (uint32_t)units : HR_EPOCHS - 1;
}

static inline uint64_t hr_epoch_start_ns(uint32_t epoch)
{
    uint32_t octaves = epoch < HR_EPOCHS_AN_OCTAVE ? 0 : epoch / HR_EPOCHS_AN_OCTAVE - 1;
    return (uint64_t)(epoch - octaves * HR_EPOCHS_AN_OCTAVE) << (octaves + HR_EPOCH_UNIT_BITS);
}

#endif
