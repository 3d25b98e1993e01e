#include "base/file.h"
#include "recording/files/manifest.h"
#include "recording/files/recording_file.h"
#include "wire/chunk.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

enum { TRAILER_BYTES = 16 };

static char path[] = "/tmp/headroom-test-XXXXXX";
static uint64_t seed;
static hr_error error;

static uint64_t random_below(uint64_t limit)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed ^ seed >> 29) % limit;
}

/* Of every magnitude, so that each length of number is stored. */
static uint64_t random_number(void)
{
    uint64_t bits = random_below(UINT64_MAX);
    return bits >> random_below(64);
}

static uint32_t random_index(size_t count)
{
    return (uint32_t)random_below(count);
}

static void module_fill(hr_recording *r, uint32_t module, uint64_t rows)
{
    uint64_t at = random_number() / 2;
    for (uint64_t i = random_below(rows); i > 0; i--, at += 16 + random_below(1000)) {
        HR_PUSH(r->blocks,
                (hr_block){module, 1 + random_index(16), at, random_below(48), random_number() | 1,
                           random_number(), random_number(), random_number()});
        HR_PUSH(r->edges, (hr_recorded_edge){module, at, random_number(), random_number()});
        HR_PUSH(r->samples,
                (hr_sample){module, random_index(r->threads.count), at, random_index(HR_TIME_KINDS),
                            (uint32_t)random_number(), random_number()});
        HR_PUSH(r->symbols, (hr_symbol){module, random_index(r->strings.count), at, at + 16});
        HR_PUSH(r->lines, (hr_line){module, random_index(r->places.count), at, at + 3});
    }
}

static hr_recording recording_create(uint64_t from_seed, uint64_t rows)
{
    seed = from_seed;
    hr_recording r = {0};
    HR_APPEND(r.strings, "\0main\0caf\xe9.c", 13);
    for (int i = 0; i < 64; i++)
        HR_PUSH(r.code, (uint8_t)random_below(256));
    for (uint32_t i = 0; i < 3; i++) {
        HR_PUSH(r.processes, (hr_process){hr_string_format("p\xff%u", i), (uint32_t)random_number(),
                                          (uint32_t)random_number(), i, i == 1});
        HR_PUSH(r.threads, (hr_recorded_thread){2 - i, (uint32_t)random_number(), random_number(),
                                                random_number(), random_number(), random_number(),
                                                random_number(), random_number()});
        HR_PUSH(r.places,
                (hr_source_place){6, (uint32_t)random_number(), 1, i ? i - 1 : HR_NO_PLACE});
    }
    module_fill(&r, hr_recording_module(&r, "/opt/caf\xe9 \n/a.out", ""), rows);
    module_fill(&r, hr_recording_module(&r, "[vdso]", "00ff"), rows);
    HR_PUSH(r.samples, (hr_sample){HR_NO_MODULE, 0, 0, HR_TIME_ENGINE, 1, 1000});
    return r;
}

#define ASSERT_SAME_ROWS(a, b, table)                                                              \
    assert_int_equal((a).table.count, (b).table.count);                                            \
    assert_memory_equal((a).table.items, (b).table.items, (a).table.count * sizeof *(a).table.items)

static void assert_same(hr_recording a, hr_recording b)
{
    ASSERT_SAME_ROWS(a, b, threads);
    ASSERT_SAME_ROWS(a, b, blocks);
    ASSERT_SAME_ROWS(a, b, code);
    ASSERT_SAME_ROWS(a, b, samples);
    ASSERT_SAME_ROWS(a, b, symbols);
    ASSERT_SAME_ROWS(a, b, lines);
    ASSERT_SAME_ROWS(a, b, places);
    ASSERT_SAME_ROWS(a, b, strings);
    assert_int_equal(a.edges.count, b.edges.count);
    for (size_t i = 0; i < a.edges.count; i++) {
        hr_recorded_edge x = a.edges.items[i], y = b.edges.items[i];
        assert_true(x.module == y.module && x.from_end == y.from_end && x.to == y.to &&
                    x.count == y.count);
    }
    assert_int_equal(a.modules.count, b.modules.count);
    for (size_t i = 0; i < a.modules.count; i++) {
        assert_string_equal(a.modules.items[i].path, b.modules.items[i].path);
        assert_string_equal(a.modules.items[i].build_id, b.modules.items[i].build_id);
    }
    assert_int_equal(a.processes.count, b.processes.count);
    for (size_t i = 0; i < a.processes.count; i++) {
        hr_process x = a.processes.items[i], y = b.processes.items[i];
        assert_string_equal(x.name, y.name);
        assert_true(x.pid == y.pid && x.parent_pid == y.parent_pid && x.end == y.end &&
                    x.cut == y.cut);
    }
}

static void any_recording_comes_back_the_same(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 50; i++) {
        hr_recording written = recording_create(i, 1 + 10 * i), read = {0};
        hr_progress progress;
        assert_true(
            hr_recording_file_write(path, &written, (hr_progress){i, i & 1, i & 2}, &error));
        assert_true(hr_recording_file_read(path, &read, &progress, &error));
        assert_same(written, read);
        assert_true(progress.folds == i && progress.finished == (i & 1) &&
                    progress.lost == !!(i & 2));
        hr_recording_free(&written);
        hr_recording_free(&read);
    }
}

typedef struct {
    uint8_t bytes[4096];
    size_t size;
} image;

static image image_of(hr_recording recording)
{
    image result = {0};
    hr_mapped_file file;
    assert_true(hr_recording_file_write(path, &recording, (hr_progress){0}, &error));
    assert_true(hr_file_map(path, &file, &error));
    assert_true(file.size < sizeof result.bytes - 64);
    memcpy(result.bytes, file.bytes, result.size = file.size);
    hr_file_unmap(&file);
    hr_recording_free(&recording);
    return result;
}

static void bytes_put(const void *bytes, size_t size)
{
    unlink(path); /* overwriting would make the file system flush */
    FILE *file = fopen(path, "wx");
    assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static bool opens(image file)
{
    bytes_put(file.bytes, file.size);
    hr_recording recording = {0};
    hr_progress progress;
    bool ok = hr_recording_file_read(path, &recording, &progress, &error);
    assert_true(ok || strstr(error.message, path));
    hr_recording_free(&recording);
    return ok;
}

static image with_right_checksum(image file)
{
    uint64_t crc = crc32_z(0, file.bytes, file.size - TRAILER_BYTES);
    memcpy(file.bytes + file.size - sizeof crc, &crc, sizeof crc);
    return file;
}

static void every_cut_and_every_flipped_byte_is_refused(void **state)
{
    (void)state;
    const image whole = image_of(recording_create(7, 6));
    assert_true(opens(whole));
    for (size_t i = 0; i < whole.size; i++) {
        image cut = whole, flipped = whole;
        cut.size = i;
        flipped.bytes[i] ^= (uint8_t)(1 + random_below(255));
        assert_false(opens(cut));
        assert_false(opens(flipped));
    }
}

static void damage_behind_a_right_checksum_is_survived(void **state)
{
    (void)state;
    const image whole = image_of(recording_create(8, 6));
    int refused = 0;
    for (int i = 0; i < 3000; i++) {
        image damaged = whole;
        for (int j = 0; j < 3; j++)
            damaged.bytes[random_below(whole.size)] = (uint8_t)random_below(256);
        refused += !opens(with_right_checksum(damaged));
    }
    assert_in_range(refused, 1500, 2999);
}

#define ASSERT_REFUSED(change, word)                                                               \
    do {                                                                                           \
        hr_recording r = recording_create(3, 12);                                                  \
        assert_true(r.blocks.count > 1 && r.blocks.items[1].module == 0);                          \
        (change);                                                                                  \
        assert_false(opens(image_of(r)));                                                          \
        assert_non_null(strstr(error.message, word));                                              \
    } while (0)

static void broken_promises_are_refused(void **state)
{
    (void)state;
    ASSERT_REFUSED(r.processes.items[0].end = 3, "process");
    ASSERT_REFUSED(r.threads.items[0].process = 3, "thread");
    ASSERT_REFUSED(r.blocks.items[r.blocks.count - 1].module = 2, "block");
    ASSERT_REFUSED(r.blocks.items[0].count = 0, "block");
    ASSERT_REFUSED(r.blocks.items[0].length = 0, "block");
    ASSERT_REFUSED(r.blocks.items[0].code = 64, "block");
    ASSERT_REFUSED(r.blocks.items[0].code = UINT64_MAX, "block");
    ASSERT_REFUSED(r.blocks.items[0].address = r.blocks.items[1].address + 1, "block");
    ASSERT_REFUSED(r.edges.items[0].module = 1, "edge");
    ASSERT_REFUSED(r.samples.items[0].thread = 3, "sample");
    ASSERT_REFUSED(r.samples.items[0].kind = HR_TIME_KINDS, "sample");
    ASSERT_REFUSED(r.symbols.items[0].name = 13, "symbol");
    ASSERT_REFUSED(r.symbols.items[0].end = r.symbols.items[1].start + 1, "symbol");
    ASSERT_REFUSED(r.lines.items[0].place = 3, "line");
    ASSERT_REFUSED(r.lines.items[0].end = r.lines.items[0].start, "line");
    ASSERT_REFUSED(r.places.items[1].inlined_at = 1, "place");
    ASSERT_REFUSED(r.strings.items[12] = 'x', "name");
}

static void an_unknown_chunk_is_skipped_and_a_newer_format_refused(void **state)
{
    (void)state;
    image file = image_of(recording_create(9, 6));
    uint8_t *end = file.bytes + file.size - TRAILER_BYTES;
    memcpy(end + 16, end, TRAILER_BYTES);
    memcpy(end, &(hr_chunk){1000, 5}, sizeof(hr_chunk));
    file.size += 16;
    assert_true(opens(with_right_checksum(file)));
    file.bytes[offsetof(hr_chunk_file, format)] = 2;
    assert_false(opens(with_right_checksum(file)));
    assert_non_null(strstr(error.message, "format 2 is newer"));
}

static void a_manifest_keeps_any_bytes_and_what_is_unknown(void **state)
{
    (void)state;
    char *words[] = {"./caf\xc3\xa9", "", "caf\xe9", "\"\n\\\x01"}, *live;
    hr_run run = {.command = {words, 4, 4},
                  .host = "node1",
                  .exit_status = -1,
                  .signal = 9,
                  .start_ns = 123456789012345678,
                  .wall_s = 0.1,
                  .user_s = NAN};
    hr_recording read = {0};
    assert_true(hr_manifest_write(path, &run, "/tmp/\xff", &error));
    assert_true(hr_manifest_read(path, &read.run, &live, &error));
    assert_int_equal(read.run.command.count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_string_equal(read.run.command.items[i], words[i]);
    assert_string_equal(live, "/tmp/\xff");
    assert_true(read.run.exit_status == -1 && read.run.signal == 9 && !read.run.complete);
    assert_true(read.run.start_ns == run.start_ns && read.run.wall_s == 0.1);
    assert_true(isnan(read.run.user_s) && !read.run.uncounted_reason);
    hr_recording_free(&read);
    free(live);
}

static void a_bad_manifest_is_told_apart(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not valid JSON"},
        {"{\n\"format\": 1,", ":2: not valid JSON"},
        {"[]", "\"format\""},
        {"{\"format\": 2}", "newer"},
        {"{\"format\": 1, \"command\": [[300]]}", "\"command\""},
    };
    for (size_t i = 0; i < HR_LENGTH(cases); i++) {
        hr_recording read = {0};
        char *live;
        bytes_put(cases[i][0], strlen(cases[i][0]));
        assert_false(hr_manifest_read(path, &read.run, &live, &error));
        assert_non_null(strstr(error.message, cases[i][1]));
        hr_recording_free(&read);
        free(live);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_recording_comes_back_the_same),
        cmocka_unit_test(every_cut_and_every_flipped_byte_is_refused),
        cmocka_unit_test(damage_behind_a_right_checksum_is_survived),
        cmocka_unit_test(broken_promises_are_refused),
        cmocka_unit_test(an_unknown_chunk_is_skipped_and_a_newer_format_refused),
        cmocka_unit_test(a_manifest_keeps_any_bytes_and_what_is_unknown),
        cmocka_unit_test(a_bad_manifest_is_told_apart),
    };
    close(mkstemp(path));
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failed;
}
