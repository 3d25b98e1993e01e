/* From an address to the line that a person would look at. */
#ifndef HR_RECORDING_SOURCE_H
#define HR_RECORDING_SOURCE_H

#include "recording/recording.h"

/* The strings belong to the recording. */
typedef struct {
    const char *file; /* NULL where unknown */
    uint32_t line;
    uint32_t inlined_depth;
    const char *inlined; /* the inlined function that the line is written in, or NULL */
} hr_source;

/* False where either is unknown. */
bool hr_source_is_same(hr_source a, hr_source b);

/* Whether the file is part of a language's library, or a header of the system's. */
bool hr_source_is_library(const char *path);

/* The index of the first line that does not end before the address. */
size_t hr_lines_seek(const hr_recording *recording, uint32_t module, uint64_t address);

/* The innermost loop that is written around a line, or HR_NO_SOURCE_LOOP. */
uint32_t hr_source_loop_at(const hr_recording *recording, uint32_t file, uint32_t line);

hr_source hr_source_of(const hr_recording *recording, const hr_source_place *place);

/* The innermost place of an instruction, or HR_NO_PLACE. */
uint32_t hr_place_at(const hr_recording *recording, uint32_t module, uint64_t address);

/* Code inlined from a library, such as std::transform, is placed at its call. */
hr_source hr_source_at(const hr_recording *recording, uint32_t module, uint64_t address);

/* The line in the function itself, past all inlining. */
hr_source hr_source_outermost_at(const hr_recording *recording, uint32_t module, uint64_t address);

/* NULL where none is known. */
const hr_symbol *hr_symbol_at(const hr_recording *recording, uint32_t module, uint64_t address);

/* NULL where it has no name. */
const char *hr_function_name_at(const hr_recording *recording, uint32_t module, uint64_t address);

#endif
