/* Formulas for the integers and addresses of a program. Each is kept once, and sums and products
 * have one spelling, so two formulas with the same polynomial have the same number.
 *
 * formula.c builds them, rewrite.c substitutes, recurrence.c lifts them out of loops, apply.c
 * computes and text.c prints. store.h keeps those that a routine has in memory. */
#ifndef HR_ESTIMATE_FORMULA_FORMULA_H
#define HR_ESTIMATE_FORMULA_FORMULA_H

#include "base/names.h"
#include "base/table.h"

typedef uint32_t hr_formula; /* 0 is none */

typedef enum {
    HR_F_NONE,
    /* Leaves, whose a, b and c only tell them apart. */
    HR_F_CONSTANT,
    HR_F_UNKNOWN,
    HR_F_PARAMETER, /* number c of the routine */
    HR_F_OBJECT,    /* the address of symbol c in scope a; b is its routine + 1, or 0 if static */
    HR_F_STRING,    /* the address of the name's text */
    HR_F_CARRIED,   /* what c holds at the top of loop b in routine a */
    /* Of a. */
    HR_F_FIELD,     /* an address */
    HR_F_WHOLE,     /* stands for all that is stored in the aggregate at a */
    HR_F_ENTRY,     /* what is stored at a when the routine starts */
    HR_F_ELEMENT,   /* what is stored at a, which is not followed */
    HR_F_UNDEFINED, /* what is stored at a before it is set */
    HR_F_NAMED,     /* a, or the user's setting for the name if a is unknown */
    HR_F_POSITIVE,
    HR_F_ZERO,
    HR_F_NOT,
    HR_F_TYPE_BYTES, /* of an MPI datatype */
    /* Of a and b. */
    HR_F_SUM,     /* value x a + b, where b is a further sum or a constant */
    HR_F_PRODUCT, /* a x b */
    HR_F_HEAP,    /* the address of a bytes, allocated by b */
    HR_F_QUOTIENT,
    HR_F_REMAINDER,
    HR_F_MIN,
    HR_F_MAX,
    HR_F_SHIFT_LEFT,
    HR_F_SHIFT_RIGHT,
    HR_F_BIT_AND,
    HR_F_BIT_OR,
    HR_F_BIT_XOR,
    HR_F_AND,
    HR_F_OR,
    HR_F_POWER,
    HR_F_WRAP,     /* a, as an integer of |b| bits holds it; b is negative if that has a sign */
    HR_F_PASSES,   /* for how many k from 0 on a + k x b stays positive; may be HR_NEVER */
    HR_F_MEETS,    /* the same until it is zero */
    HR_F_PROVIDED, /* a if b holds; else unknown */
    HR_F_LIST,     /* a and then b, either of which may be a list */
    HR_F_FINAL,    /* the result of recurrence number b, whose parts start as a */
    HR_F_DECIDE,   /* 1 if only a may hold, 0 if only b may */
    /* Of a, b and c. */
    HR_F_SELECT, /* a ? b : c */
} hr_formula_op;

#define HR_NEVER 0x1p80

typedef struct {
    uint8_t op;
    bool is_pointer;
    hr_formula a, b, c;
    hr_name name;
    double value;

    /* These follow from the above. */
    uint8_t height;
    bool is_opaque;   /* no caller and no setting could give it a value */
    bool has_wrap;    /* of a value that a loop changes */
    uint32_t loops;   /* bit d: it changes from trip to trip of the enclosing loop at depth d */
    uint32_t setting; /* the user's that applies to it, plus 1 */
    hr_formula whole; /* of this address, once that has been made */
    hr_formula first, next, step; /* of a carried value; it has a step if that never changes */
    hr_formula final;             /* of a carried value with no step, once that has been made */
    uint8_t items, item_bytes;    /* of an object that is a small array of integers */
    bool is_written;              /* by any routine */
} hr_term;

enum { HR_SETTING_VALUES = 15 };

typedef struct {
    const char *text;                 /* NAME=VALUE, as given */
    double values[HR_SETTING_VALUES]; /* several are the extents of an array */
    int count;
    bool is_used;
} hr_source_setting;

/* Of the tables that lead to a formula. */
typedef struct {
    hr_table_key key;
    hr_formula formula;
} hr_formula_entry;

typedef struct {
    hr_formula value, next;
} hr_recurrence_part;

enum { HR_RECURRENCE_PARTS = 64 };

/* While `stays` holds, all parts take their next values at once. The first is the result. */
typedef struct {
    HR_ARRAY(hr_recurrence_part) parts;
    hr_formula stays;
} hr_recurrence;

typedef struct {
    hr_names *names;
    hr_source_setting *settings;
    size_t setting_count;
    HR_ARRAY(hr_term) terms;
    HR_ARRAY(hr_recurrence) recurrences;
    hr_table numbers;
    hr_formula zero, one;
    hr_name dim, lbound, ubound; /* in the descriptor of a Fortran array */
} hr_formulas;

enum { HR_DIM_BYTES = 24 }; /* of one dimension in a descriptor */

hr_formulas hr_formulas_create(hr_names *names, hr_source_setting *settings, size_t setting_count);
void hr_formulas_free(hr_formulas *all);

/* A copy, as terms move whenever one is made. */
static inline hr_term hr_term_of(const hr_formulas *all, hr_formula formula)
{
    return all->terms.items[formula];
}

static inline int hr_term_arity(const hr_term *term)
{
    if (term->op >= HR_F_SUM)
        return term->op == HR_F_SELECT ? 3 : 2;
    return term->op >= HR_F_FIELD ? 1 : 0;
}

/* Simplifies it where it can. One that is nested too deeply becomes unknown. */
hr_formula hr_formula_make(hr_formulas *all, hr_term term);
hr_formula hr_formula_of(hr_formulas *all, hr_formula_op op, hr_formula a, hr_formula b);
hr_formula hr_formula_constant(hr_formulas *all, double value);
hr_formula hr_formula_sum(hr_formulas *all, double factor, hr_formula a, hr_formula b);
hr_formula hr_formula_select(hr_formulas *all, hr_formula condition, hr_formula a, hr_formula b);

/* An unknown value of its own for each cause and `what`. */
hr_formula hr_formula_unknown(hr_formulas *all, hr_formula cause, uint32_t what, bool is_pointer);

/* NAN unless it is a constant. */
double hr_formula_value(const hr_formulas *all, hr_formula formula);

/* The constant that a sum ends in. */
double hr_formula_offset(const hr_formulas *all, hr_formula formula);

/* The pointer in a sum; the formula itself if there is none. */
hr_formula hr_formula_base(const hr_formulas *all, hr_formula address);

/* What the operation gives for these numbers, of which NAN is unknown. For those from
 * HR_F_POSITIVE on, but for sums, the heap and selections. */
double hr_formula_apply(hr_formula_op op, double a, double b);

/* Rewrites formulas from their leaves up, and remembers what it has done. */
typedef struct hr_rewriter {
    hr_formulas *all;
    /* Gets each term with its operands rewritten, and returns 0 to keep it so. */
    hr_formula (*replace)(struct hr_rewriter *self, hr_formula old, hr_term term);
    void *context;
    uint32_t loops;   /* if not 0, only what changes with one of these is looked at */
    hr_formula cause; /* if not 0, what is opaque or too large becomes unknown by this cause */
    int effort;
    hr_table done; /* for free(done.entries) */
} hr_rewriter;

hr_formula hr_formula_rewrite(hr_rewriter *rewriter, hr_formula formula);

/* The formula as if no integer that these loops change left its type's range. */
hr_formula hr_formula_unwrapped(hr_formulas *all, hr_formula formula, uint32_t loops);

/* recurrence.c */

/* What a carried value holds in the first trip in which `stays` fails; 0 if that is not known. */
hr_formula hr_formula_final(hr_formulas *all, hr_formula carried, hr_formula stays);

/* text.c */

/* The variable, field or array that a value or an address belongs to; 0 if there is none. */
hr_name hr_formula_name(const hr_formulas *all, hr_formula formula);

/* The index of the setting with this name in any letter case, plus 1; else 0. */
uint32_t hr_formula_setting(const hr_formulas *all, hr_name name);

/* What the user's setting makes of it, or NAN. The setting is marked as used. */
double hr_formula_set_value(hr_formulas *all, hr_formula formula);

/* In the source's names, as "n - i + 1", for free(). NULL if it is too long or has no such form. */
char *hr_formula_text(const hr_formulas *all, hr_formula formula);

#endif
