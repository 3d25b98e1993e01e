#include "runtime/x86_64/cache/marks.h"

/* A mark is packed as its differences from the one before, in LEB128. Each run of marks starts
 * afresh, so that a search need not unpack more than one. */
enum { RUN_MARKS = 32, MOST_RUNS = 1 << 14, MOST_PACKED_BYTES = 24 };

typedef struct {
    uint32_t offset;   /* of its first mark, in the code */
    uint32_t position; /* in the packed bytes */
} run;

static struct {
    hr_marks *marks;
    uint8_t *at;
    size_t count;
    hr_mark packed, pending; /* the last that is packed, and the one after it */
    bool has_pending;
    run runs[MOST_RUNS];
} packer;

size_t hr_marks_most_bytes(size_t count)
{
    return count / RUN_MARKS < MOST_RUNS ? (count + 1) * MOST_PACKED_BYTES : SIZE_MAX;
}

void hr_marks_begin(hr_marks *marks)
{
    packer.marks = marks;
    packer.at = (uint8_t *)(marks + 1);
    packer.count = 0;
    packer.has_pending = false;
}

static inline uint8_t *number_pack(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static uint64_t number_unpack(const uint8_t **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static void pending_pack(void)
{
    hr_mark mark = packer.pending, before = packer.packed;
    if (packer.count % RUN_MARKS == 0) {
        before = (hr_mark){0};
        uint32_t position = (uint32_t)(packer.at - (uint8_t *)(packer.marks + 1));
        packer.runs[packer.count / RUN_MARKS] = (run){mark.offset, position};
    }
    bool moves = mark.node != before.node || mark.ran_bytes != before.ran_bytes;
    int64_t distance = (int64_t)(mark.pc - before.pc);
    uint8_t *at = number_pack(packer.at, (uint64_t)(mark.offset - before.offset) << 1 | moves);
    at = number_pack(at, mark.flags);
    at = number_pack(at, (uint64_t)distance << 1 ^ (uint64_t)(distance >> 63));
    if (moves) /* HR_LIVE_NONE becomes 0 */
        at = number_pack(number_pack(at, (uint16_t)(mark.node + 1)), mark.ran_bytes);
    packer.at = at;
    packer.packed = mark;
    packer.count++;
}

static hr_mark mark_unpack(const uint8_t **at, hr_mark mark)
{
    uint64_t step = number_unpack(at);
    mark.offset = (uint32_t)(mark.offset + (step >> 1)) % HR_MOST_PIECE_BYTES;
    mark.flags = number_unpack(at) & 0xfffU;
    uint64_t distance = number_unpack(at);
    mark.pc += distance >> 1 ^ -(distance & 1);
    if (step & 1) {
        mark.node = (uint16_t)(number_unpack(at) - 1);
        mark.ran_bytes = (uint16_t)number_unpack(at);
    }
    return mark;
}

/* The state that a mark gives at a later offset. */
static hr_mark mark_extend(hr_mark mark, uint32_t offset)
{
    return hr_mark_advance(mark, (mark.flags & HR_MARK_COPIED) ? offset - mark.offset : 0);
}

void hr_marks_add(hr_mark state)
{
    if (packer.has_pending && packer.pending.offset != state.offset)
        pending_pack();
    hr_mark implied = mark_extend(packer.packed, state.offset);
    packer.has_pending = !packer.count || implied.flags != state.flags || implied.pc != state.pc ||
                         implied.node != state.node || implied.ran_bytes != state.ran_bytes;
    packer.pending = state;
}

static const run *index_of(const hr_marks *marks)
{
    return (const run *)((const uint8_t *)(marks + 1) + hr_round_up(marks->bytes, _Alignof(run)));
}

size_t hr_marks_finish(void)
{
    if (packer.has_pending)
        pending_pack();
    hr_marks *marks = packer.marks;
    marks->bytes = (uint32_t)(packer.at - (uint8_t *)(marks + 1));
    marks->run_count = (uint32_t)(hr_excess(packer.count, 1) / RUN_MARKS);
    run *index = (run *)index_of(marks);
    for (size_t i = 0; i < marks->run_count; i++)
        index[i] = packer.runs[i + 1];
    return (size_t)((uint8_t *)(index + marks->run_count) - (uint8_t *)(marks + 1));
}

hr_mark hr_marks_find(const hr_marks *marks, uint32_t offset)
{
    const run *index = index_of(marks);
    size_t runs_before = 0;
    for (size_t high = marks->run_count; runs_before < high;) {
        size_t middle = (runs_before + high) / 2;
        if (index[middle].offset <= offset)
            runs_before = middle + 1;
        else
            high = middle;
    }
    const uint8_t *packed = (const uint8_t *)(marks + 1);
    const uint8_t *at = packed + (runs_before ? index[runs_before - 1].position : 0);
    const uint8_t *end =
        packed + (runs_before < marks->run_count ? index[runs_before].position : marks->bytes);
    hr_mark found = mark_unpack(&at, (hr_mark){0});
    while (at < end) {
        hr_mark next = mark_unpack(&at, found);
        if (next.offset > offset)
            break;
        found = next;
    }
    return mark_extend(found, offset);
}
