#include "bench/files/bodies_columns.h"

#include "base/columns/heading.h"
#include "base/files/duration.h"
#include "base/words.h"

#include <math.h>
#include <strings.h>

enum { SAMPLED_ROWS = 10000 };

static const char *const role_names[HR_BODY_VALUES] = {"mass", "x", "y", "z", "vx", "vy", "vz"};
const hr_roles hr_body_roles = {.names = role_names, .count = HR_BODY_VALUES};

static const char FILLERS[] = "0 initial init start coord coordinate component body in";
static const char UNITS[] = "kg g m km cm au pc kpc mpc ly msun msol solar sun masses s sec day d "
                            "yr year myr gyr per kms mps kmps ms meters metres";

/* A star stands for the axis. */
static const char *const positions[] = {"*", "pos*", "*pos", "position*", "*position", "r*", "p*"};
static const char *const velocities[] = {"v*",        "*v",     "vel*",   "*vel", "velocity*",
                                         "*velocity", "speed*", "*speed", "*dot"};

static bool is_form(const char *key, const char *const *forms, size_t count, char axis)
{
    for (size_t i = 0; i < count; i++) {
        hr_word form = hr_word_format("%s", forms[i]);
        *strchr(form.text, '*') = axis;
        if (strcmp(key, form.text) == 0)
            return true;
    }
    return false;
}

typedef struct {
    int role;
    bool is_weak; /* px is a position only where nothing else is: it may be a momentum */
    hr_heading_words unit;
} meaning;

/* The unit is in brackets, or is the last words: "vx (km/s)", "vx_km_s". */
static meaning meaning_of(const char *name)
{
    hr_heading heading = hr_heading_read(name);
    meaning found = {.role = HR_ROLE_OPEN};
    hr_heading_words word, key = {""};
    char *key_end = key.text, *unit_end = found.unit.text;
    for (const char *at = heading.outer.text; hr_heading_word_take(&at, &word);)
        if (*key.text && (*found.unit.text || hr_heading_word_is(&word, UNITS))) {
            unit_end = stpcpy(stpcpy(unit_end, *found.unit.text ? " " : ""), word.text);
            if (!hr_heading_word_is(&word, UNITS) && !hr_heading_word_is(&word, "1 2 3"))
                return (meaning){.role = HR_ROLE_OPEN};
        } else if (!hr_heading_word_is(&word, FILLERS)) {
            key_end = stpcpy(key_end, word.text);
        }
    if (*heading.bracketed)
        stpcpy(found.unit.text, heading.bracketed);
    if (hr_heading_word_is(&key, "m mass masses masse masa massa gm"))
        found.role = HR_BODY_MASS;
    for (int axis = 0; axis < 3; axis++) {
        if (is_form(key.text, positions, HR_LENGTH(positions), "xyz"[axis]))
            found.role = HR_BODY_X + axis;
        if (is_form(key.text, velocities, HR_LENGTH(velocities), "xyz"[axis]))
            found.role = HR_BODY_VX + axis;
    }
    found.is_weak = hr_heading_word_is(&key, "px py pz gm");
    return found;
}

static hr_header_fit header_judge(const hr_cells *names)
{
    bool has[HR_BODY_VALUES] = {0}, has_any = false;
    for (size_t i = 0; i < names->filled; i++) {
        int role = meaning_of(hr_cell(names, i)).role;
        if (role >= 0)
            has[role] = has_any = true;
    }
    if (has[HR_BODY_MASS] && has[HR_BODY_X] && has[HR_BODY_Y])
        return HR_NAMES_ALL;
    return has_any ? HR_NAMES_SOME : HR_NAMES_NOTHING;
}

const hr_table_format hr_bodies_format = {.judge = header_judge, .least_numbers = 4};

/* What the first rows show of a column. */
typedef struct {
    size_t numbers;
    double first, least, most;
    bool has_gaps; /* it does not count up by 1 */
    hr_decimal_marks marks;
} sample;

static sample *samples_take(hr_text_table *table, size_t count)
{
    sample *samples = hr_allocate(count + 1, sizeof *samples);
    hr_text_reader start = table->text;
    for (size_t row = 0; row < SAMPLED_ROWS && hr_text_table_row_next(table); row++)
        for (size_t i = 0; i < count && i < table->row.filled; i++) {
            const char *cell = hr_cell(&table->row, i);
            double value = hr_signed_number_read(cell, '.');
            value = isnan(value) ? hr_signed_number_read(cell, ',') : value;
            if (isnan(value))
                continue;
            sample *s = &samples[i];
            if (!s->numbers)
                s->first = s->least = s->most = value;
            s->has_gaps |= value != s->first + (double)s->numbers++;
            s->least = fmin(s->least, value);
            s->most = fmax(s->most, value);
            hr_decimal_marks_add(&s->marks, cell);
        }
    table->text = start;
    return samples;
}

static bool is_index(const sample *s)
{
    return s->numbers > 3 && !s->has_gaps && (s->first == 0 || s->first == 1);
}

static void names_apply(hr_input_columns *columns, bool weak)
{
    for (size_t i = 0; i < columns->all.count; i++) {
        hr_input_column *column = &columns->all.items[i];
        meaning m = meaning_of(column->name);
        if (column->role != HR_ROLE_OPEN || m.role < 0 || m.is_weak != weak)
            continue;
        size_t earlier = hr_column_of(columns, m.role);
        if (hr_role_is_open(columns, m.role)) {
            column->role = m.role;
        } else if (earlier != HR_NO_COLUMN && !weak && !columns->all.items[earlier].is_chosen) {
            hr_columns_doubt(columns, "%s and %s could each be %s",
                             hr_column_shown(columns, earlier).text,
                             hr_column_shown(columns, i).text, role_names[m.role]);
            hr_columns_propose(columns, m.role, earlier);
            columns->all.items[earlier].is_chosen = true;
        }
    }
}

typedef HR_ARRAY(size_t) column_list;

/* The columns of numbers that have no role, and no name that rules one out. */
static column_list spares_find(const hr_input_columns *columns, const sample *samples)
{
    column_list spares = {0};
    for (size_t i = 0; i < columns->all.count; i++) {
        hr_heading heading = hr_heading_read(columns->all.items[i].name);
        if (columns->all.items[i].role == HR_ROLE_OPEN && samples[i].numbers &&
            !hr_heading_words_have(&heading.outer,
                                   "id index name radius rad diameter density "
                                   "colo* red green blue step time type charge eps soft* ax ay az"))
            HR_PUSH(spares, i);
    }
    return spares;
}

/* Whether 4 or 7 columns without names bear out the usual order, which has the mass first. */
static bool is_usual_order(column_list spares, const sample *samples)
{
    if (spares.count != 4 && spares.count != HR_BODY_VALUES)
        return false;
    const sample *first = &samples[*spares.items], *last = &samples[spares.items[spares.count - 1]];
    bool has_other_mass = false;
    for (size_t i = 1; i < spares.count; i++)
        has_other_mass |= samples[spares.items[i]].least > 0;
    if ((first->least < 0 && has_other_mass) || (is_index(first) && first->numbers > 8))
        return false;
    bool is_last_alike = last->least == last->most && first->least < first->most;
    return last->least <= 0 || (first->least > 0 && !is_last_alike);
}

static size_t open_count(const hr_input_columns *columns, int first, int last)
{
    size_t count = 0;
    for (int role = first; role <= last; role++)
        count += hr_role_is_open(columns, role) ? 1 : 0;
    return count;
}

static size_t spare_take(column_list *spares, size_t place)
{
    size_t column = spares->items[place];
    memmove(spares->items + place, spares->items + place + 1,
            (--spares->count - place) * sizeof *spares->items);
    return column;
}

/* Of the columns that are above 0 throughout: one as large as a planet's kilograms, or the one
 * after six coordinates, or the first. */
static size_t mass_place(column_list spares, const sample *samples)
{
    size_t place = spares.count;
    for (size_t i = 0; i < spares.count; i++) {
        const sample *s = &samples[spares.items[i]];
        if (s->least > 0 && s->most > 1e20)
            return i;
        if (s->least > 0 && (place == spares.count || i == 6))
            place = i;
    }
    return place < spares.count ? place : 0;
}

/* Where there are columns to spare, those above 0 throughout are likely to be radii. */
static void rest_propose(hr_input_columns *columns, column_list *spares, const sample *samples)
{
    if (spares->count > 4 && is_index(&samples[*spares->items]))
        spare_take(spares, 0);
    if (hr_role_is_open(columns, HR_BODY_MASS))
        hr_columns_propose(columns, HR_BODY_MASS, spare_take(spares, mass_place(*spares, samples)));
    size_t open = open_count(columns, HR_BODY_X, HR_BODY_VZ);
    if (open == 6 && spares->count == 5) /* in a plane */
        open = 4;
    for (size_t i = spares->count; i-- && spares->count > open;)
        if (samples[spares->items[i]].least > 0 || i >= 6)
            spare_take(spares, i);
    bool is_flat =
        hr_role_is_open(columns, HR_BODY_Z) &&
        (!hr_role_is_open(columns, HR_BODY_Y) || spares->count == 4 || spares->count == 5);
    for (int role = HR_BODY_X; role < HR_BODY_VALUES; role++) {
        if (!hr_role_is_open(columns, role))
            continue;
        if (spares->count && !(is_flat && (role == HR_BODY_Z || role == HR_BODY_VZ)))
            hr_columns_propose(columns, role, spare_take(spares, 0));
        else
            hr_columns_propose_item(columns, hr_word_format("%s=none", role_names[role]).text);
    }
}

static void rest_doubt(hr_input_columns *columns, column_list spares, size_t needed)
{
    if (!*columns->all.items[*spares.items].name && !columns->option) {
        hr_columns_doubt(columns,
                         "there is no header, and the columns may not be mass,x,y,z,vx,vy,vz");
        return;
    }
    char *open = NULL, *unused = NULL;
    for (int role = 0; role < HR_BODY_VALUES; role++)
        if (hr_role_is_open(columns, role))
            hr_string_append(&open, "%s%s", open ? ", " : "", role_names[role]);
    HR_EACH (spare, spares)
        hr_column_list_add(&unused, columns, *spare);
    hr_columns_doubt(columns, "no heading names %s, which could be in %s%s", open, unused,
                     needed ? "" : " or be absent (vx=none)");
    free(unused);
    free(open);
}

/* A value is left at 0 only if no unused column could hold it. */
static bool rest_settle(hr_input_columns *columns, const sample *samples, hr_error *error)
{
    column_list spares = spares_find(columns, samples);
    size_t needed = open_count(columns, HR_BODY_MASS, HR_BODY_Y);
    bool is_flat = hr_column_of(columns, HR_BODY_Z) == HR_NO_COLUMN;
    size_t speeds = open_count(columns, HR_BODY_VX, is_flat ? HR_BODY_VY : HR_BODY_VZ);
    bool lacks_z = hr_role_is_open(columns, HR_BODY_Z) && !hr_role_is_open(columns, HR_BODY_VZ) &&
                   !(columns->absent & 1U << HR_BODY_VZ);
    bool is_told = columns->option && !columns->doubts && !*columns->all.items[0].name;
    bool ok = spares.count >= needed && !(columns->absent & 1U << HR_BODY_MASS);
    if (!ok) {
        int role = HR_BODY_MASS;
        while (hr_column_of(columns, role) != HR_NO_COLUMN)
            role++;
        hr_error_set(error,
                     "\"%s\" is not among the columns; a body needs a mass and a position, "
                     "as under the header mass,x,y,z,vx,vy,vz",
                     role_names[role]);
    } else if (needed || (!is_told && speeds && spares.count >= speeds) ||
               (lacks_z && spares.count)) {
        rest_doubt(columns, spares, needed);
        rest_propose(columns, &spares, samples);
    }
    free(spares.items);
    return ok;
}

static void usual_order_apply(hr_input_columns *columns, const sample *samples)
{
    column_list spares = spares_find(columns, samples);
    if (spares.count == columns->all.count &&
        open_count(columns, 0, HR_BODY_VZ) == HR_BODY_VALUES && is_usual_order(spares, samples)) {
        for (size_t i = 0; i < spares.count; i++)
            columns->all.items[spares.items[i]].role = (int)i;
        HR_SAY(columns->notes, "The file has no header, so its columns are taken in the usual "
                               "order; --columns gives another.");
    }
    free(spares.items);
}

static bool units_take(hr_input_columns *columns, hr_error *error)
{
    const char *above = NULL;
    bool has_units = false;
    for (int role = 0; role < HR_BODY_VALUES; role++) {
        size_t place = hr_column_of(columns, role);
        above = role == HR_BODY_X || role == HR_BODY_VX ? NULL : above;
        if (place == HR_NO_COLUMN)
            continue;
        hr_input_column *column = &columns->all.items[place];
        meaning m = meaning_of(column->name);
        if (!*m.unit.text)
            continue;
        if (above && strcasecmp(above, m.unit.text) != 0)
            return hr_fail(error, "%s has another unit than the axis before it; use one",
                           hr_column_shown(columns, place).text);
        above = column->unit = hr_string_copy(m.unit.text);
        has_units = true;
    }
    HR_SAY(columns->notes, "%s",
           has_units ? "No unit is converted, and G is 1. For real orbits, the velocities must "
                       "use the positions' unit of length, and the masses be multiplied by G."
                     : "No heading names a unit; the numbers are used as they are, with G = 1.");
    return true;
}

static void zeros_tell(hr_input_columns *columns)
{
    char *zeros = NULL;
    for (int role = HR_BODY_X; role < HR_BODY_VALUES; role++)
        if (hr_column_of(columns, role) == HR_NO_COLUMN)
            hr_string_append(&zeros, "%s%s", zeros ? ", " : "", role_names[role]);
    if (zeros)
        HR_SAY(columns->notes, "Each body starts with 0 for what has no column: %s.", zeros);
    free(zeros);
}

static void mark_settle(hr_input_columns *columns, const sample *samples, char separator)
{
    hr_decimal_marks marks = {.shown = columns->mark};
    for (size_t i = 0; i < columns->all.count; i++)
        if (columns->all.items[i].role >= 0 && !marks.shown &&
            (samples[i].marks.shown || samples[i].marks.doubtful))
            marks = samples[i].marks;
    columns->mark = hr_decimal_marks_settle(marks, separator);
    if (!columns->mark)
        hr_columns_mark_doubt(columns, marks.doubtful);
}

bool hr_bodies_columns_find(hr_text_table *table, const char *option, hr_input_columns *columns)
{
    hr_error why;
    sample *samples = samples_take(table, columns->all.count);
    bool ok = hr_columns_choose(columns, option, &why);
    names_apply(columns, false);
    names_apply(columns, true);
    if (!table->header.filled)
        usual_order_apply(columns, samples);
    ok = ok && rest_settle(columns, samples, &why);
    mark_settle(columns, samples, table->layout.separator);
    zeros_tell(columns);
    free(samples);
    hr_text_reader header = table->text;
    header.line = table->first_line;
    return (ok && hr_columns_are_settled(columns, &why) && units_take(columns, &why)) ||
           hr_text_fail(&header, "%s", why.message);
}

size_t hr_bodies_moment_column(const hr_input_columns *columns)
{
    for (size_t i = 0; i < columns->all.count; i++) {
        hr_heading heading = hr_heading_read(columns->all.items[i].name);
        hr_heading_words key = hr_heading_key(&heading.outer, UNITS);
        if (columns->all.items[i].role == HR_ROLE_OPEN &&
            hr_heading_word_is(&key,
                               "t time date jd mjd epoch step timestep frame iteration snapshot"))
            return i;
    }
    return HR_NO_COLUMN;
}
