/* The routines that Headroom knows without their source: of C, of Fortran's library, and of MPI. */
#include "base/string_list.h"
#include "estimate/cost/plan.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_LIMIT = 64,
    LIST_FORMAT = 1 << 7,
    HAS_FORMAT = 1 << 12,
    INTEGER_ITEMS = 1
}; /* the last three are libgfortran's */

#define TERM(formula) (walk->all->terms.items[formula])

typedef struct library_routine library_routine;
typedef hr_formula handler(hr_walk *walk, const hr_code_statement *call,
                           const library_routine *row);

struct library_routine {
    const char *names; /* for hr_string_listed() */
    handler *handle;
    /* Places of arguments, from 1; 0 for none. */
    uint32_t count, size; /* the number of items, and the bytes or the MPI type of each */
    uint32_t output;      /* what the call writes to */
    uint32_t source;      /* what it copies, passes on or takes apart */
    uint32_t format, dimension;
    bool is_complex; /* each item is two real numbers */
};

hr_unit hr_library_unit(const char *name)
{
    static const char *const functions[HR_UNITS] = {
        [HR_UNIT_ABS] =
            "fabs copysign floor ceil trunc round rint nearbyint lround llround iround lrint",
        [HR_UNIT_MIN_MAX] = "fmin fmax fdim",
        [HR_UNIT_SQRT] = "sqrt",
        [HR_UNIT_LOG] = "log log2 log1p",
        [HR_UNIT_LOG10] = "log10",
        [HR_UNIT_SIN] = "sin",
        [HR_UNIT_COS] = "cos",
        [HR_UNIT_EXP] = "exp exp2 exp10 expm1",
        [HR_UNIT_POW] = "pow powi __powi* cpow _gfortran_pow_r* _gfortran_pow_c*",
        [HR_UNIT_ATAN] =
            ("tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc tgamma "
             "lgamma cbrt hypot fmod remainder j0 j1 jn y0 y1 yn sincos cexpi cabs carg "
             "csqrt cexp clog csin ccos ctan csinh ccosh ctanh ldexp frexp scalbn modf")};
    char stem[NAME_LIMIT];
    int length =
        snprintf(stem, sizeof stem, "%s", name + (strncmp(name, "__builtin_", 10) ? 0 : 10));
    for (int round = 0; round < 2 && length > 1 && length < NAME_LIMIT; round++) {
        for (hr_unit unit = 0; unit < HR_UNITS; unit++)
            if (functions[unit] && hr_string_listed(functions[unit], stem, strlen(stem)))
                return unit;
        if (strchr("flq", stem[length - 1])) /* in another precision */
            stem[length - 1] = '\0';
    }
    return HR_UNITS;
}

static hr_formula argument(hr_walk *walk, const hr_code_statement *call, uint32_t index)
{
    if (!index)
        return walk->all->one;
    return index < call->count ? hr_walk_value(walk, hr_code_argument(walk->routine, call, index),
                                               (hr_code_type){0})
                               : hr_walk_cause(walk);
}

static hr_formula load(hr_walk *walk, hr_formula address)
{
    return hr_store_load(&walk->plan->store, walk->state, address, false);
}

static hr_formula field(hr_walk *walk, hr_formula address, const char *name)
{
    return hr_formula_make(walk->all, (hr_term){HR_F_FIELD, true, address,
                                                .name = hr_name_of(walk->all->names, name)});
}

static hr_formula bound(hr_walk *walk, hr_formula descriptor, int dimension, const char *name)
{
    hr_formula dimensions = field(walk, descriptor, "dim");
    return field(walk,
                 hr_formula_sum(walk->all, dimension * HR_DIM_BYTES, walk->all->one, dimensions),
                 name);
}

static hr_formula extent(hr_walk *walk, hr_formula descriptor, int dimension)
{
    hr_formula lower = load(walk, bound(walk, descriptor, dimension, "lbound"));
    hr_formula upper = load(walk, bound(walk, descriptor, dimension, "ubound"));
    return hr_formula_sum(walk->all, 1, walk->all->one,
                          hr_formula_sum(walk->all, -1, lower, upper));
}

/* Of the array that an argument describes; 0 if it is not known. */
static int rank(hr_walk *walk, const hr_code_statement *call, uint32_t index)
{
    hr_formula type = field(walk, argument(walk, call, index), "dtype");
    double stored = hr_formula_value(walk->all, load(walk, field(walk, type, "rank")));
    if (stored > 0 && stored <= HR_CODE_RANK)
        return (int)stored;
    if (index >= call->count)
        return 0;
    const hr_code_variable *variable =
        hr_operand_variable(walk->routine, hr_code_argument(walk->routine, call, index));
    return variable ? variable->type.rank : 0;
}

static hr_formula elements(hr_walk *walk, const hr_code_statement *call, uint32_t index)
{
    int dimensions = rank(walk, call, index);
    hr_formula count = dimensions ? walk->all->one : hr_walk_cause(walk);
    for (int i = 0; i < dimensions; i++)
        count = hr_formula_of(walk->all, HR_F_PRODUCT, count,
                              extent(walk, argument(walk, call, index), i));
    return count;
}

static void amount_add(hr_walk *walk, int work, hr_formula count, hr_formula size)
{
    hr_plan_site *site = hr_walk_site(walk, HR_GUESS_AMOUNT);
    site->work = work;
    site->count = count;
    site->size = size;
}

static void scaled_add(hr_walk *walk, int work, hr_formula count, double size)
{
    amount_add(walk, work, count, hr_formula_constant(walk->all, size));
}

static void forget(hr_walk *walk, hr_formula address)
{
    walk->state = hr_store_fill(&walk->plan->store, walk->state, address, hr_walk_cause(walk));
}

/* A buffer may start within an array, and go on to its end. */
static void buffer_forget(hr_walk *walk, hr_formula start)
{
    forget(walk, hr_formula_base(walk->all, start));
}

/* It counts as references to numbers of eight bytes, moved four at a time. */
void hr_walk_bulk(hr_walk *walk, hr_formula bytes, hr_formula to, hr_formula from)
{
    hr_formula count = hr_formula_of(walk->all, HR_F_QUOTIENT, bytes,
                                     hr_formula_constant(walk->all, sizeof(double)));
    scaled_add(walk, HR_UNIT_MEMORY, count, 2);
    scaled_add(walk, HR_WORK_STORES, count, 0.25);
    scaled_add(walk, HR_WORK_ARRAY_BYTES, count, sizeof(double));
    uint32_t site = (uint32_t)walk->plan->sites.count - 1;
    HR_PUSH(walk->plan->accesses, (hr_plan_access){.block = walk->block,
                                                   .statement = walk->statement,
                                                   .site = site,
                                                   .array = HR_NONE,
                                                   .address = to,
                                                   .is_store = true});
    if (!from)
        return;
    scaled_add(walk, HR_WORK_ARRAY_BYTES, count, sizeof(double));
    HR_PUSH(walk->plan->accesses,
            (hr_plan_access){walk->block, walk->statement, site, HR_NONE, .address = from});
}

static hr_formula no_work(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    if (row->output)
        buffer_forget(walk, argument(walk, call, row->output));
    return hr_walk_cause(walk);
}

/* It writes to its output, and to each argument after that. */
static hr_formula answer(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    for (uint32_t i = row->output; i && i < call->count; i++)
        forget(walk, argument(walk, call, i));
    return hr_walk_cause(walk);
}

static hr_formula pass_through(hr_walk *walk, const hr_code_statement *call,
                               const library_routine *row)
{
    return argument(walk, call, row->source);
}

static hr_formula power(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    (void)row;
    hr_formula base = argument(walk, call, 1);
    return hr_formula_of(walk->all, HR_F_POWER, base, argument(walk, call, 2));
}

static hr_formula allocate(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    hr_formula count = argument(walk, call, row->count);
    hr_formula bytes =
        hr_formula_of(walk->all, HR_F_PRODUCT, count, argument(walk, call, row->size));
    return hr_formula_of(walk->all, HR_F_HEAP, bytes, hr_walk_cause(walk));
}

static hr_formula move(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    hr_formula to = argument(walk, call, 1),
               from = row->source ? argument(walk, call, row->source) : 0;
    hr_formula bytes = argument(walk, call, row->count);
    /* Fortran's strings are moved in this way too, and their lengths are no one's concern. */
    if (!TERM(bytes).is_opaque || !walk->routine->is_fortran)
        hr_walk_bulk(walk, bytes, to, from);
    buffer_forget(walk, to);
    return to;
}

static hr_formula bytes_transfer(hr_walk *walk, const hr_code_statement *call,
                                 const library_routine *row)
{
    hr_formula count = argument(walk, call, row->count);
    amount_add(walk, HR_UNIT_IO_BYTE, count, argument(walk, call, row->size));
    return no_work(walk, call, row);
}

/* The text of a format counts as it stands, and each value as its bytes in memory. */
static hr_formula text_transfer(hr_walk *walk, const hr_code_statement *call,
                                const library_routine *row)
{
    hr_term format = TERM(argument(walk, call, row->format));
    hr_cost_work *work = &walk->plan->blocks[walk->block].work;
    const char *at = format.op == HR_F_STRING ? hr_name_text(walk->all->names, format.name) : "";
    for (; *at; at++) {
        bool converts = *at == '%' && at[1] != '%';
        size_t length = *at == '\\' || *at == '%' ? 1 : 0;
        if (converts)
            length += strspn(at + 1, "0123456789.*-+ #hlLzjt");
        at += at[length] ? length : 0;
        if (converts) {
            walk->plan->is_partial |= *at == 'n'; /* which stores */
            work->of[HR_UNIT_FORMAT]++;
            work->of[HR_UNIT_IO_BYTE] += strchr("aefgAEFG", *at) || at[-1] == 'l' ? 8 : 4;
        } else {
            work->of[HR_UNIT_IO_BYTE]++;
        }
    }
    return answer(walk, call, row);
}

static bool is_formatted(const hr_walk *walk)
{
    return (int64_t)walk->io_flags & (LIST_FORMAT | HAS_FORMAT);
}

static hr_formula item_transfer(hr_walk *walk, const hr_code_statement *call,
                                const library_routine *row)
{
    scaled_add(walk, HR_UNIT_IO_BYTE, argument(walk, call, row->size), row->is_complex ? 2 : 1);
    if (is_formatted(walk))
        walk->plan->blocks[walk->block].work.of[HR_UNIT_FORMAT]++;
    if (row->output)
        forget(walk, argument(walk, call, row->output));
    return hr_walk_cause(walk);
}

static hr_formula array_transfer(hr_walk *walk, const hr_code_statement *call,
                                 const library_routine *row)
{
    hr_formula descriptor = argument(walk, call, 2), count = elements(walk, call, 2);
    hr_formula size = load(walk, field(walk, field(walk, descriptor, "dtype"), "elem_len"));
    amount_add(walk, HR_UNIT_IO_BYTE, count,
               TERM(size).op == HR_F_CONSTANT ? size : argument(walk, call, 3));
    if (is_formatted(walk))
        scaled_add(walk, HR_UNIT_FORMAT, count, 1);
    if (row->output)
        buffer_forget(walk, load(walk, field(walk, descriptor, "data")));
    return hr_walk_cause(walk);
}

static hr_formula size_of(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    if (!row->dimension)
        return elements(walk, call, 1);
    double dimension = hr_formula_value(walk->all, argument(walk, call, row->dimension));
    return dimension >= 1 && dimension <= HR_CODE_RANK
               ? extent(walk, argument(walk, call, 1), (int)dimension - 1)
               : hr_walk_cause(walk);
}

void hr_walk_section_check(hr_walk *walk, const hr_code_statement *call, uint32_t index)
{
    const hr_code_operand *operand = hr_code_argument(walk->routine, call, index);
    const hr_code_variable *variable = hr_operand_variable(walk->routine, operand);
    if (operand->kind != HR_OPERAND_ADDRESS || !variable || !variable->type.rank)
        return;
    hr_formula descriptor = argument(walk, call, index);
    hr_formula type = load(walk, field(walk, field(walk, descriptor, "dtype"), "type"));
    hr_formula stride = load(walk, bound(walk, descriptor, 0, "stride"));
    walk->plan->is_partial |=
        hr_formula_value(walk->all, type) == INTEGER_ITEMS && stride != walk->all->one;
}

static hr_formula data_of(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    if (row->source < call->count)
        hr_walk_section_check(walk, call, row->source);
    hr_formula data = field(walk, argument(walk, call, row->source), "data");
    return hr_store_load(&walk->plan->store, walk->state, data, true);
}

/* The library allocates a result that has no data yet. */
static void result_shape(hr_walk *walk, const hr_code_statement *call, int dimension,
                         hr_formula size)
{
    hr_store *store = &walk->plan->store;
    hr_formula result = argument(walk, call, 1), cause = hr_walk_cause(walk);
    if (load(walk, field(walk, result, "data")) != walk->all->zero)
        return;
    walk->state = hr_store_put(store, walk->state, bound(walk, result, dimension, "lbound"),
                               walk->all->zero, cause);
    walk->state = hr_store_put(store, walk->state, bound(walk, result, dimension, "ubound"),
                               hr_formula_sum(walk->all, -1, walk->all->one, size), cause);
}

static hr_formula matrix_product(hr_walk *walk, const hr_code_statement *call,
                                 const library_routine *row)
{
    hr_formula left = argument(walk, call, 2), right = argument(walk, call, 3);
    int dimension = 0;
    hr_formula count = elements(walk, call, 2);
    if (rank(walk, call, 2) == 2)
        result_shape(walk, call, dimension++, extent(walk, left, 0));
    if (rank(walk, call, 3) == 2) {
        result_shape(walk, call, dimension, extent(walk, right, 1));
        count = hr_formula_of(walk->all, HR_F_PRODUCT, count, extent(walk, right, 1));
    }
    scaled_add(walk, HR_UNIT_MUL, count, row->is_complex ? 4 : 1);
    scaled_add(walk, HR_UNIT_ADD, count, row->is_complex ? 4 : 1);
    scaled_add(walk, HR_UNIT_MEMORY, count, 4);
    return hr_walk_cause(walk);
}

static hr_formula shift(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    for (int i = 0; i < rank(walk, call, row->source); i++)
        result_shape(walk, call, i, extent(walk, argument(walk, call, row->source), i));
    buffer_forget(walk, load(walk, field(walk, argument(walk, call, 1), "data")));
    hr_formula count = elements(walk, call, row->source);
    scaled_add(walk, HR_UNIT_MEMORY, count, 2);
    scaled_add(walk, HR_WORK_STORES, count, 1);
    return hr_walk_cause(walk);
}

static hr_formula message(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    hr_formula count = argument(walk, call, row->count), type = argument(walk, call, row->size);
    if (walk->routine->is_fortran) {
        count = load(walk, count);
        type = load(walk, type);
    }
    amount_add(walk, HR_UNIT_MESSAGE_BYTE, count,
               hr_formula_of(walk->all, HR_F_TYPE_BYTES, type, 0));
    walk->plan->blocks[walk->block].work.of[HR_WORK_MESSAGES]++;
    return no_work(walk, call, row);
}

static hr_formula exchange(hr_walk *walk, const hr_code_statement *call, const library_routine *row)
{
    message(walk, call, &(library_routine){.count = 2, .size = 3});
    return message(walk, call, row);
}

static const library_routine routines[] = {
    {"malloc alloca alloca_with_align", allocate, .count = 1},
    {"calloc", allocate, .count = 1, .size = 2},
    {"realloc aligned_alloc", allocate, .count = 2},
    {"posix_memalign time gettimeofday", no_work, .output = 1},
    {"clock_gettime strto* frexp*", no_work, .output = 2},
    {"_gfortran_system_clock*", answer, .output = 1},
    {"_gfortran_pow_i*", .handle = power},
    {"expect assume_aligned", pass_through, .source = 1},
    {"memcpy memmove", move, .count = 3, .source = 2},
    {"memset", move, .count = 3},
    {"fwrite", bytes_transfer, .count = 3, .size = 2},
    {"fread", bytes_transfer, .count = 3, .size = 2, .output = 1},
    {"write pwrite", bytes_transfer, .count = 3},
    {"read pread", bytes_transfer, .count = 3, .output = 2},
    {"putchar fputc putc getchar fgetc getc", .handle = bytes_transfer},
    {"printf puts fputs", text_transfer, .format = 1},
    {"fprintf", text_transfer, .format = 2},
    {"scanf __isoc99_scanf __isoc23_scanf", text_transfer, .format = 1, .output = 2},
    {"fscanf __isoc99_fscanf __isoc23_fscanf", text_transfer, .format = 2, .output = 3},
    {"_gfortran_transfer_array_write", .handle = array_transfer},
    {"_gfortran_transfer_array", array_transfer, .output = 2},
    {"_gfortran_transfer_complex _gfortran_transfer_complex_write", item_transfer,
     .is_complex = true, .size = 3},
    {"_gfortran_transfer_integer _gfortran_transfer_logical _gfortran_transfer_character",
     item_transfer, .size = 3, .output = 2},
    {"_gfortran_transfer_i* _gfortran_transfer_l* _gfortran_transfer_c* _gfortran_transfer_r*",
     item_transfer, .size = 3},
    {"_gfortran_st_set_nml_var", no_work, .output = 2},
    {"_gfortran_size0", size_of, .dimension = 0},
    {"_gfortran_size1", size_of, .dimension = 2},
    {"_gfortran_internal_pack", data_of, .source = 1},
    {"_gfortran_matmul_r*", matrix_product, .is_complex = false},
    {"_gfortran_matmul_c*", matrix_product, .is_complex = true},
    {"_gfortran_cshift* _gfortran_eoshift*", shift, .source = 2},
    {"free abort exit _exit _Exit stack_save stack_restore va_start va_end unreachable trap "
     "prefetch fma fmaf "
     "atoi atol atof strlen strcmp strncmp memcmp fopen fclose fflush clock "
     "omp_* isnan isinf* __isnan* __isinf* signbit* __errno_location "
     "__assert_fail _gfortran_st_* _gfortran_stop* _gfortran_error_stop* _gfortran_runtime_error* "
     "_gfortran_os_error* _gfortran_set_* _gfortran_internal_unpack _gfortran_string_* "
     "_gfortran_compare_string _gfortran_concat_string _gfortran_select_string _gfortran_adjust* "
     "_gfortran_associated _gfortran_abort _gfortran_exit* _gfortran_cpu_time* _gfortran_flush* "
     "_gfortran_ieee_procedure*",
     .handle = no_work},
};

static const library_routine mpi_routines[] = {
    {"send isend ssend issend bsend ibsend rsend irsend bcast ibcast put get accumulate", message,
     .count = 2, .size = 3},
    {"gather gatherv allgather allgatherv alltoall igather iallgather ialltoall", message,
     .count = 2, .size = 3, .output = 4},
    {"recv irecv", message, .count = 2, .size = 3, .output = 1},
    {"scatter iscatter", message, .count = 5, .size = 6, .output = 4},
    {"scatterv", message, .count = 6, .size = 7, .output = 5},
    {"reduce allreduce ireduce iallreduce scan exscan reduce_scatter_block", message, .count = 3,
     .size = 4, .output = 2},
    {"sendrecv", exchange, .count = 7, .size = 8, .output = 6},
    {"sendrecv_replace", exchange, .count = 2, .size = 3, .output = 1},
    {"comm_size comm_rank", no_work, .output = 2},
    {"initialized", no_work, .output = 1},
    {"test", no_work, .output = 2},
    {"testall testany testsome waitany waitsome", answer, .output = 3},
    {"init init_thread finalize abort wtime wait waitall barrier comm_free type_commit type_free",
     .handle = no_work},
};

static const library_routine *routine_find(const library_routine *rows, size_t count,
                                           const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (hr_string_listed(rows[i].names, name, strlen(name)))
            return &rows[i];
    return NULL;
}

/* MPI_Send is "mpi_send_" or "mpi_send_f08_" in Fortran. */
static const library_routine *mpi_find(const char *name)
{
    char stem[NAME_LIMIT] = "";
    size_t length = 0;
    for (; name[length] && length + 1 < NAME_LIMIT; length++)
        stem[length] = (char)tolower((unsigned char)name[length]);
    char *end = strstr(stem, "_f08");
    if (end || (length && stem[length - 1] == '_'))
        *(end ? end : &stem[length - 1]) = '\0';
    return routine_find(mpi_routines, HR_LENGTH(mpi_routines), stem);
}

hr_formula hr_walk_library_call(hr_walk *walk, const hr_code_statement *call, const char *name)
{
    if (hr_library_unit(name) != HR_UNITS && !strstr(name, "frexp"))
        return hr_walk_cause(walk);
    name += strncmp(name, "__builtin_", 10) ? 0 : 10;
    const library_routine *row = strncasecmp(name, "mpi_", 4)
                                     ? routine_find(routines, HR_LENGTH(routines), name)
                                     : mpi_find(name + 4);
    return row ? row->handle(walk, call, row) : 0;
}
