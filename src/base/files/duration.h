/* Numbers and times as they are written in any country. */
#ifndef HR_BASE_FILES_DURATION_H
#define HR_BASE_FILES_DURATION_H

/* The decimal mark that a number shows beyond doubt: '.' or ','; 0 if it has none, and '?' for one
 * such as 1,234 that can be read both ways. */
char hr_decimal_mark(const char *text);

/* A number with that mark, and perhaps with its thousands parted; NAN if it is none. */
double hr_number_read(const char *text, char mark);

/* The same for one that may be negative. */
double hr_signed_number_read(const char *text, char mark);

/* What the numbers of a table say of its decimal mark. A zeroed one has seen none. */
typedef struct {
    char shown, doubtful;
} hr_decimal_marks;

void hr_decimal_marks_add(hr_decimal_marks *marks, const char *cell);

/* One number that shows its mark settles the others. Else the separator does, if it can; else 0. */
char hr_decimal_marks_settle(hr_decimal_marks marks, char separator);

/* The seconds in a unit such as "ms" or "hours"; NAN if it is none. */
double hr_unit_seconds(const char *unit);

/* "12.5" in `unit_s`, "12.5 min", "1m2.5s", "2:05", "1:02:05" or "1-01:02:05"; else NAN. */
double hr_duration_read(const char *text, char mark, double unit_s);

#endif
