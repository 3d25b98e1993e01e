/* Structs as the JSON objects of a machine file. Private to machine_file.c. */
#ifndef HR_MACHINE_FILES_RECORD_H
#define HR_MACHINE_FILES_RECORD_H

#include "base/array.h"
#include "base/error.h"

#include <jansson.h>

/* One description of each record drives both the writer and the reader. */
typedef enum {
    TEXT,
    FLAG,
    COUNT,
    SIZE,
    INDEX /* a size_t from 0 */,
    REAL,
    CHOICE
} hr_record_field_type;

typedef struct {
    const char *key; /* NULL ends a record */
    hr_record_field_type type;
    bool required;
    size_t offset;
    const char *const *names; /* of a CHOICE */
    size_t name_count;
} hr_record_field;

#define KEY(record, member) .key = #member, .offset = offsetof(record, member)
#define NAMES(list) .type = CHOICE, .required = true, .names = (list), .name_count = HR_LENGTH(list)

typedef enum {
    HR_ROW_READ,
    HR_ROW_FOREIGN,
    HR_ROW_WRONG
} hr_row_outcome; /* HR_ROW_FOREIGN: a row from a later version */

json_t *hr_record_write(const hr_record_field *fields, const void *record);

/* Members whose keys are missing or null keep their values. */
hr_row_outcome hr_record_read(const hr_record_field *fields, const json_t *object, void *record,
                              hr_error *why);

#endif
