/* The container of every binary file in a recording: a header, then typed, length-prefixed chunks.
 * Little-endian. Readers skip types that they do not know. */
#ifndef HR_WIRE_CHUNK_H
#define HR_WIRE_CHUNK_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char magic[8];
    uint32_t format, reserved;
} hr_chunk_file;

/* Followed by `bytes` of payload, padded with zeros to a multiple of 8. */
typedef struct {
    uint32_t type, bytes;
} hr_chunk;

static inline size_t hr_chunk_span(size_t payload_bytes)
{
    return sizeof(hr_chunk) + ((payload_bytes + 7) & ~(size_t)7);
}

/* The chunk at `*offset`, which moves past it; NULL where no whole chunk is left. */
static inline const hr_chunk *hr_chunk_next(const uint8_t *bytes, size_t size, size_t *offset)
{
    if (*offset > size || size - *offset < sizeof(hr_chunk))
        return NULL;
    const hr_chunk *chunk = (const hr_chunk *)(bytes + *offset);
    if (hr_chunk_span(chunk->bytes) > size - *offset)
        return NULL;
    *offset += hr_chunk_span(chunk->bytes);
    return chunk;
}

#endif
