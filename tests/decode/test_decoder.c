#include "decode/decoder.h"

#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* Enough encodings that the table fills and is cleared. */
static void remembered_lengths_are_those_of_zydis(void **state)
{
    (void)state;
    static const uint8_t starts[] = {0x0f, 0x48, 0x66, 0xc4, 0xc5, 0x62, 0xf2, 0x8b};
    hr_decoder *decoder = hr_decoder_create();
    ZydisDecoder zydis;
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    unsigned seed = 7;
    for (int i = 0; i < 400000; i++) {
        uint8_t code[15];
        for (size_t j = 0; j < sizeof code; j++)
            code[j] = (uint8_t)rand_r(&seed);
        code[0] = i % 2 ? starts[code[0] % sizeof starts] : code[0];
        size_t size = 1 + (size_t)rand_r(&seed) % sizeof code;
        ZydisDecodedInstruction expected;
        bool valid =
            ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis, NULL, code, size, &expected));
        const hr_insn *insn = hr_decode(decoder, code, size);
        assert_int_equal(insn ? insn->length : 0, valid ? expected.length : 0);
    }
    free(decoder);
}

static void a_short_avx512_displacement_is_scaled(void **state)
{
    (void)state;
    hr_decoder *decoder = hr_decoder_create();
    uint8_t code[] = {0x62, 0xf1, 0xfd, 0x48, 0x10, 0x44, 0xc8, 0}; /* vmovupd 0(%rax,%rcx,8) */
    assert_int_equal(hr_insn_displacement(hr_decode(decoder, code, sizeof code), code), 0);
    code[7] = 0xfe;
    const hr_insn *insn = hr_decode(decoder, code, sizeof code);
    assert_int_equal(hr_insn_displacement(insn, code), -128);
    assert_int_equal(insn->access.base, 0);
    assert_int_equal(insn->access.index, 1);
    assert_int_equal(insn->access.scale_shift, 3);
    free(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remembered_lengths_are_those_of_zydis),
        cmocka_unit_test(a_short_avx512_displacement_is_scaled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
