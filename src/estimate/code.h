/* Fortran and C after the compiler's front end: routines as blocks of three-address statements.
 * Scalars whose address is never taken are registers, each set once; the rest is memory.
 *
 * run/ has GCC dump the sources, and files/ reads the dumps into this. cost/ walks it into
 * formula/'s terms, and evaluates those to counts and times, which view/ shows. */
#ifndef HR_ESTIMATE_CODE_H
#define HR_ESTIMATE_CODE_H

#include "base/names.h"
#include "base/table.h"

#define HR_CODE_NONE UINT32_MAX

enum { HR_CODE_CHAIN = 4095 }; /* the parameter through which a routine reaches its host's data */
enum { HR_CODE_RANK = 15 };

typedef enum {
    HR_TYPE_UNKNOWN,
    HR_TYPE_AGGREGATE,
    HR_TYPE_INTEGER,
    HR_TYPE_POINTER,
    HR_TYPE_REAL,
    HR_TYPE_COMPLEX,
} hr_type_kind;

typedef struct {
    uint8_t kind;
    uint8_t bytes, lanes; /* of one number, and how many a vector has; 0 if unknown or no vector */
    uint8_t item_bytes;   /* of the numbers that it holds or points at */
    uint8_t rank; /* of the Fortran array that it describes, or whose descriptor it reaches */
    bool is_unsigned, is_truth;
    bool is_size_guessed; /* nothing says what the type is */
    bool is_io_block;     /* what the Fortran library is told about an I/O statement */
} hr_code_type;

typedef enum { HR_IN_REGISTER, HR_IN_FRAME, HR_IN_GLOBAL } hr_storage;

typedef struct {
    hr_name symbol; /* unique in its routine or, for a global, the linker's */
    hr_name name;   /* as in the source */
    hr_code_type type;
    uint8_t storage;
    bool is_users;      /* and not one that the compiler made */
    bool is_unset;      /* a register as the routine finds it */
    uint32_t parameter; /* its place among the parameters, or HR_CODE_NONE */
} hr_code_variable;

typedef enum {
    HR_OPERAND_INTEGER,  /* `value` */
    HR_OPERAND_REAL,     /* a real or complex constant */
    HR_OPERAND_ZEROS,    /* of an aggregate */
    HR_OPERAND_OPAQUE,   /* a label, or a vector's list of parts */
    HR_OPERAND_REGISTER, /* variable `a` */
    HR_OPERAND_ADDRESS,  /* of operand `a` */
    HR_OPERAND_STRING,   /* name `a`. This and those below are in memory. */
    HR_OPERAND_LITERAL,  /* a constant argument in Fortran: `value`, or NAN if it is no integer */
    HR_OPERAND_VARIABLE, /* variable `a` */
    HR_OPERAND_POINTEE,  /* `value` bytes after where operand `a` points; `b` bytes long, or 0 */
    HR_OPERAND_FIELD,    /* name `b` of operand `a` */
    HR_OPERAND_ITEM,     /* operand `a` at operand `b`, counted from `value` */
} hr_operand_kind;

typedef struct {
    hr_operand_kind kind;
    uint32_t a, b;
    double value;
} hr_code_operand;

typedef enum {
    HR_DO_COPY, /* with a conversion, where the types differ */
    HR_DO_NEGATE,
    HR_DO_INVERT,
    HR_DO_ABS,
    HR_DO_ADD,
    HR_DO_SUB,
    HR_DO_MUL,
    HR_DO_DIV,
    HR_DO_MOD,
    HR_DO_MIN,
    HR_DO_MAX,
    HR_DO_SHIFT_LEFT,
    HR_DO_SHIFT_RIGHT,
    HR_DO_AND,
    HR_DO_OR,
    HR_DO_XOR,
    HR_DO_LESS,
    HR_DO_AT_MOST,
    HR_DO_GREATER,
    HR_DO_AT_LEAST,
    HR_DO_EQUAL,
    HR_DO_UNEQUAL,
    HR_DO_CHOOSE, /* a ? b : c */
    HR_DO_OTHER,  /* no arithmetic, and a result that is not followed */
    HR_DO_CALL,   /* of the first argument, with the rest */
    HR_DO_PHI,    /* pairs of a value and the block that it comes from */
    HR_DO_SWITCH, /* on the first argument; then the least, the greatest and the block of each case
                   */
    HR_DO_RETURN,
    HR_DO_KINDS
} hr_code_action;

typedef struct {
    hr_code_action action;
    uint32_t target;       /* an operand, or HR_CODE_NONE */
    uint32_t first, count; /* of its arguments */
    uint32_t chain;        /* an operand that a call passes as HR_CODE_CHAIN, or HR_CODE_NONE */
    bool converts;         /* a copy, to another type */
    hr_name file;
    int line; /* 0 if it has none */
} hr_code_statement;

/* One that ends in a comparison with no target goes to its first successor if that holds. */
typedef struct {
    uint32_t first, count;
    uint32_t first_successor, successor_count;
} hr_code_block;

typedef struct {
    hr_name name, symbol, file;
    int line;
    uint32_t unit; /* the source that it was compiled from */
    bool is_fortran;
    bool has_assembly; /* which is not read */
    HR_ARRAY(hr_code_variable) variables;
    HR_ARRAY(hr_code_operand) operands;
    HR_ARRAY(uint32_t) arguments; /* operands */
    HR_ARRAY(hr_code_statement) statements;
    HR_ARRAY(hr_code_block) blocks; /* the entry first */
    HR_ARRAY(uint32_t) successors;
} hr_code_routine;

/* What the object files add. Each table's key is given beside it. */
typedef struct {
    hr_table_key key;
    double extents[HR_CODE_RANK]; /* in the source's order; 0 where it is no constant */
    int rank;                     /* -1 if arrays of this name differ */
    double item_bytes;
    bool holds_integers;
} hr_code_shape;

typedef struct {
    hr_table_key key;
    double bytes; /* -1 if fields of this name differ */
    bool is_in_union, is_bits;
} hr_code_field;

typedef struct {
    hr_table_key key;
    hr_name name;
    uint64_t bytes;
    bool is_integer;
} hr_code_member;

typedef struct {
    hr_table_key key;
    hr_code_type type;
} hr_code_typedef;

typedef struct {
    hr_table_key key;
    bool is_defined;
    double bytes;
    bool is_overlaid;   /* a COMMON block whose integers may have other names */
    double first_value; /* as an integer; 0 if it has none */
    int line;           /* of a routine */
} hr_code_symbol;

/* A zeroed one is empty. */
typedef struct {
    hr_names names;
    HR_ARRAY(hr_code_routine) routines;
    hr_table shapes;       /* (the routine's name, or 0 for globals and fields; the array's name) */
    hr_table typedefs;     /* (unit, name), of enumerations too */
    hr_table members;      /* (a COMMON block's symbol, the place in it) */
    hr_table fields;       /* (unit, name) */
    hr_table symbols;      /* (unit + 1 if it is private to that, else 0; symbol) */
    bool has_constructors; /* routines that run before or after the main program */
} hr_code;

/* The first key of the symbol that a unit means by this name. */
uint32_t hr_code_scope(hr_code *code, uint32_t unit, hr_name symbol);

/* NULL if it is not known. The result lasts until the next call. */
const hr_code_shape *hr_code_shape_find(hr_code *code, hr_name routine, hr_name array);

void hr_code_free(hr_code *code);

static inline const hr_code_operand *
hr_code_argument(const hr_code_routine *routine, const hr_code_statement *statement, uint32_t index)
{
    return &routine->operands.items[routine->arguments.items[statement->first + index]];
}

static inline bool hr_operand_is_memory(const hr_code_operand *operand)
{
    return operand->kind >= HR_OPERAND_STRING;
}

static inline bool hr_type_is_floating(hr_code_type type)
{
    return type.kind >= HR_TYPE_REAL;
}

/* As far as the operand itself tells. */
hr_code_type hr_operand_type(const hr_code_routine *routine, const hr_code_operand *operand);

/* Of the value that a statement sets or compares. */
hr_code_type hr_statement_type(const hr_code_routine *routine, const hr_code_statement *statement);

/* The variable that a reference to memory starts from, or NULL. */
const hr_code_variable *hr_operand_variable(const hr_code_routine *routine,
                                            const hr_code_operand *operand);

#endif
