/* What the parts of the cost model share. Each routine is walked once, callees first, into a plan:
 * the work of each block, and formulas for how often it runs. A plan is then tallied for each set
 * of values that its callers give it. */
#ifndef HR_ESTIMATE_COST_PLAN_H
#define HR_ESTIMATE_COST_PLAN_H

#include "estimate/cost/cost.h"
#include "estimate/formula/store.h"

#define HR_NONE UINT32_MAX

enum { HR_DEPTH_LIMIT = 30 };
enum { HR_POLYNOMIAL_NODES = 6 }; /* the trips from which a polynomial's sum is found */

typedef HR_ARRAY(uint32_t) hr_indices;

typedef struct {
    uint32_t from, to; /* blocks; an edge has the number of its place among the successors */
} hr_plan_edge;

typedef struct {
    uint32_t loop;
    bool is_always;   /* every full trip of its loop runs it */
    bool is_dead_end; /* it stops the program */
    bool is_test;     /* it counts its loop's trips */
    bool has_work;
    hr_indices edges_in; /* for a header, those that return to it */
    hr_formula guard;    /* 0 where a trip of its loop cannot reach it */
    uint32_t first_site, site_count;
    hr_cost_work work;
} hr_plan_block;

/* A statement whose cost is not a constant. */
typedef struct {
    const hr_code_statement *statement;
    hr_formula count, size; /* their product goes to the work, if there is a count */
    int work;
    hr_guess_kind guess; /* that it stands for, if it has neither a count nor a callee */
    hr_formula test;     /* of a branch on data */
    hr_name name;
    uint32_t callee;
    hr_state state;
    hr_cost_work work_after; /* in its block, which is not done if the callee stops the program */
    hr_formula cause, chain;
    hr_formula_list arguments, bindings; /* the second for the callee's inputs */
} hr_plan_site;

/* A reference to an array, or a call that reaches one. */
typedef struct {
    uint32_t block, statement;
    uint32_t site, array; /* of a call, and in its callee; else HR_NONE */
    hr_formula address, root, offset;
    hr_name name;
    double bytes;
    bool is_store;
    uint32_t loops;        /* that move it, by depth */
    uint32_t first_stride; /* bytes a trip for each depth from 0; NAN for far, 0 for unknown */
} hr_plan_access;

/* Accesses in a loop that have the same group reach the same data. */
typedef struct {
    uint32_t access, group;
} hr_plan_reference;

/* A way out of a loop. Its last trip ends at the first whose condition holds. */
typedef struct {
    uint32_t end;         /* how many of the loop's blocks lie before it */
    hr_formula condition; /* within a trip */
    bool is_before_work;  /* so a trip that ends here is not called one */
} hr_plan_exit;

typedef struct {
    uint32_t parent, depth, header;
    hr_name file;
    int line;
    hr_indices blocks; /* its own, and the headers of its children, each after all that reach it */
    hr_indices edges_in; /* from outside */
    hr_indices edges_out;
    hr_formula_list written, carried;
    int repeats; /* of its walk, as it was found to write more */

    hr_formula guard;             /* of entering it, within its parent */
    HR_ARRAY(hr_plan_exit) exits; /* those that do not depend on data, in the order of the blocks */
    hr_formula_list tests;        /* how often each counting test lets it go on */
    hr_formula_list conditions;   /* others that must hold for it to go on */
    hr_formula stays;             /* a trip takes no exit; 0 if that depends on data */
    hr_formula passes;            /* its full trips, if they have a formula */
    bool tests_first;             /* its first exit is before its work */
    bool is_counting;             /* as DO and most `for` loops are */
    bool may_leave_early;
    hr_formula index;
    hr_formula extent; /* the trips that walk the array in `extent_name`, or 0 */
    hr_name extent_name;
    uint32_t setting; /* the user's for its place, plus 1 */

    uint32_t moved_by;       /* the outer loops that its range changes with */
    bool is_uneven;          /* its trips differ in cost */
    bool is_irregular;       /* and not as a polynomial does */
    hr_formula_list stepped; /* carried values that are needed and have no step */

    HR_ARRAY(hr_plan_reference) references;
    hr_cost_work chain; /* on the longest path from one trip to the next */
    bool is_vectorisable;
    bool needs_no_checks; /* of its trips or of overlap, before it runs on vectors */
    double number_bytes;
} hr_plan_loop;

typedef struct {
    hr_formula key, value;
} hr_plan_output;

typedef struct {
    hr_formula root;
    bool is_stored;
} hr_plan_array;

typedef struct {
    const hr_code_routine *routine;
    uint32_t number;
    bool is_walked;
    bool has_namesake; /* in a later source, which calls from others may mean */
    bool is_partial;   /* some of its stores or jumps are not followed */
    hr_plan_block *blocks;
    hr_plan_edge *edges;
    HR_ARRAY(hr_plan_loop) loops; /* the routine itself first, and each before those in it */
    HR_ARRAY(hr_plan_site) sites;
    HR_ARRAY(hr_plan_access) accesses;
    HR_ARRAY(double) strides;
    HR_ARRAY(hr_plan_array) arrays; /* one for each group of the first loop's references */
    hr_store store;
    hr_table bound; /* by a call's cause and an address: what its callee knows that as */
    hr_formula result;
    HR_ARRAY(hr_plan_output) outputs;
    hr_formula_list inputs; /* the parameters and entries that its cost depends on */
} hr_routine_plan;

typedef struct {
    hr_table_key key;
    uint32_t number; /* plus 1 */
    uint32_t loops, nonlinear;
} hr_plan_entry;

typedef struct {
    hr_code *code;
    hr_formulas all;
    hr_routine_plan *plans;
    size_t count;
    hr_indices order;  /* callees first */
    hr_table routines; /* by scope and symbol */
    hr_table needed;   /* by plan and formula; an input has its place there */
} hr_routine_plans;

/* One pass over a routine. */
typedef struct {
    hr_routine_plans *plans;
    hr_formulas *all;
    hr_routine_plan *plan;
    const hr_code_routine *routine;
    hr_formula *values;    /* of registers */
    uint32_t *homes;       /* the loop in which each was set */
    uint32_t *definitions; /* the statement that sets each, plus 1 */
    hr_formula *addresses; /* of operands in memory */
    struct hr_walk_edge {
        hr_formula guard; /* 0 until it is walked */
        hr_state state;
        bool is_doubtful; /* data decides it too, which the guard leaves out */
        hr_formula doubt; /* what the data must meet, if the edge's own block tests that */
    } * edges;
    uint32_t block, loop, statement;
    hr_state state;
    hr_state final_state;
    double io_flags;   /* of the latest Fortran I/O statement */
    bool is_recursive; /* it calls a routine that is not yet walked */
} hr_walk;

static inline bool hr_plan_holds(const hr_routine_plan *plan, uint32_t outer, uint32_t inner)
{
    while (inner > outer)
        inner = plan->loops.items[inner].parent;
    return inner == outer;
}

static inline void hr_cost_work_add(hr_cost_work *sum, double factor, const hr_cost_work *work)
{
    for (int i = 0; i < HR_WORKS; i++)
        sum->of[i] += factor * work->of[i];
}

/* plan.c. Free the plans even on failure. */
bool hr_plans_create(hr_code *code, hr_cost_options options, hr_routine_plans *plans,
                     hr_error *error);
void hr_plans_free(hr_routine_plans *plans);

/* The routine that a call names, or HR_NONE. `*symbol` is 0 for a call through a pointer. */
uint32_t hr_plans_callee(hr_routine_plans *plans, const hr_code_routine *routine,
                         const hr_code_statement *call, hr_name *symbol);

/* flow.c. False if loops are nested too deeply. */
bool hr_plan_flow_find(hr_routine_plan *plan);

/* walk.c */
void hr_plan_walk(hr_routine_plans *plans, hr_routine_plan *plan);

/* addresses.c */
hr_formula hr_walk_object(hr_walk *walk, const hr_code_variable *variable);
hr_formula hr_walk_address(hr_walk *walk, const hr_code_operand *operand, double bytes);
hr_name hr_walk_array_name(const hr_walk *walk, const hr_code_operand *operand);

/* The size of an item, where `later` subscripts follow its own. */
double hr_walk_item_bytes(const hr_walk *walk, const hr_code_operand *item, int later);

/* values.c */
hr_formula hr_walk_cause(hr_walk *walk); /* of what the current statement leaves unknown */
hr_formula hr_walk_parameter(hr_walk *walk, const hr_code_variable *variable);
hr_formula hr_walk_value(hr_walk *walk, const hr_code_operand *operand, hr_code_type type);
hr_formula hr_walk_compute(hr_walk *walk, const hr_code_statement *statement);
void hr_walk_assign(hr_walk *walk, const hr_code_statement *statement, hr_formula value);
void hr_walk_statement(hr_walk *walk, const hr_code_statement *statement);

/* Whether a reference is to the compiler's records, and not to the user's data. */
bool hr_walk_is_bookkeeping(const hr_walk *walk, const hr_code_operand *operand);

/* calls.c */
hr_plan_site *hr_walk_site(hr_walk *walk, hr_guess_kind guess);
void hr_walk_call(hr_walk *walk, const hr_code_statement *call);

/* It puts a callee's formulas in its caller's terms. */
typedef struct {
    hr_routine_plan *caller;
    uint32_t site;
} hr_binder;
hr_rewriter hr_binder_rewriter(hr_formulas *all, hr_binder *binder);

/* library.c */

/* Accounts for a call of a routine that Headroom knows, and returns its result. Else returns 0. */
hr_formula hr_walk_library_call(hr_walk *walk, const hr_code_statement *call, const char *name);
void hr_walk_bulk(hr_walk *walk, hr_formula bytes, hr_formula to, hr_formula from);

/* A Fortran routine is walked as if its arrays were contiguous, so integers that a call passes with
 * a stride are not followed. */
void hr_walk_section_check(hr_walk *walk, const hr_code_statement *call, uint32_t index);

/* The unit of a function of the maths library, or HR_UNITS. */
hr_unit hr_library_unit(const char *name);

/* trips.c */

/* The name by which a loop's trips are set, such as "cg.f:533". */
hr_name hr_plan_place_name(hr_names *names, const char *file, int line);

/* Once a loop's body is walked. The edges out of it are then as its parent sees them. */
void hr_walk_trips_find(hr_walk *walk, uint32_t number, bool is_entry_doubtful);

/* A formula after its loop has ended, and one trip later; the second is 0 if that is not known. */
hr_formula hr_walk_after(hr_walk *walk, uint32_t loop, hr_formula formula);
hr_formula hr_plan_next_trip(hr_formulas *all, const hr_plan_loop *loop, hr_formula formula);

/* After the walk: count.c, chains.c and arrays.c. */
void hr_walk_count(hr_walk *walk);
void hr_walk_chains_find(hr_walk *walk);
void hr_walk_arrays_find(hr_walk *walk);

/* Adds the floating-point operations of a statement. */
void hr_walk_arithmetic(const hr_walk *walk, const hr_code_statement *statement,
                        hr_cost_work *work);

/* inputs.c */

/* Finds each plan's inputs, binds them at each call, and marks the loops that are uneven. */
void hr_plans_inputs_find(hr_routine_plans *plans);

#endif
