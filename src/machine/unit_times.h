/* The operations that a source is counted in, and what one of each takes on a machine. */
#ifndef HR_MACHINE_UNIT_TIMES_H
#define HR_MACHINE_UNIT_TIMES_H

typedef enum {
    HR_UNIT_ADD,
    HR_UNIT_SUB,
    HR_UNIT_MUL,
    HR_UNIT_DIV,
    HR_UNIT_MEMORY,
    HR_UNIT_ABS, /* the maths library starts here; this also stands for sign and rounding */
    HR_UNIT_MIN_MAX,
    HR_UNIT_SQRT,
    HR_UNIT_LOG,
    HR_UNIT_LOG10,
    HR_UNIT_SIN,
    HR_UNIT_COS,
    HR_UNIT_EXP,
    HR_UNIT_POW,
    HR_UNIT_ATAN, /* and every other function of the library, which ends here */
    HR_UNIT_IO_BYTE,
    HR_UNIT_MESSAGE_BYTE,
    HR_UNIT_FORMAT, /* turning a number into text */
    HR_UNITS
} hr_unit;

/* Spellings in files. */
extern const char *const hr_unit_names[HR_UNITS];

/* 0 where it is not known. */
typedef struct {
    double time_s;       /* when it waits for the one before */
    double overlapped_s; /* among others that are independent */
} hr_unit_time;

#endif
