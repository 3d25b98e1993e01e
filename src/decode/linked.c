/* Apart from decoder.c because the runtime must not link Zydis. */
#include "decode/decoder.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>

hr_decoder *hr_decoder_create(void)
{
    void *memory = calloc(1, hr_decoder_bytes());
    if (!memory)
        abort();
    return hr_decoder_init(memory, (hr_zydis){ZydisDecoderInit, ZydisDecoderDecodeFull});
}
