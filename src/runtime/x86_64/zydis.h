/* The runtime's own copy of Zydis, which lies beside it. The dynamic loader would bring a C library
 * with it, and show both to the program. So the runtime maps the file itself, and gives it the few
 * functions that it calls. */
#ifndef HR_RUNTIME_X86_64_ZYDIS_H
#define HR_RUNTIME_X86_64_ZYDIS_H

#include "decode/decoder.h"

/* A decoder that leaves the vector registers alone, or NULL. Needs the lock, as does its use. */
hr_decoder *hr_zydis_load(void);

#endif
