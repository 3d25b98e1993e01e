/* The entry points of GCC's runtime that are wrapped: X(name, version, ...).
 *
 * Each is exported under its version alone, and not as the default. So it catches the code that was
 * linked against libgomp, and stays unseen by dlsym and by a weak reference that asks whether
 * OpenMP is there. */
#ifndef HR_WRAP_OPENMP_GOMP_CALLS_H
#define HR_WRAP_OPENMP_GOMP_CALLS_H

// clang-format off
/* These run a whole region. */
#define HR_GOMP_REGIONS(X) \
    X(GOMP_parallel, GOMP_4.0) \
    X(GOMP_parallel_sections, GOMP_4.0) \
    X(GOMP_parallel_loop_static, GOMP_4.0) \
    X(GOMP_parallel_loop_dynamic, GOMP_4.0) \
    X(GOMP_parallel_loop_guided, GOMP_4.0) \
    X(GOMP_parallel_loop_runtime, GOMP_4.0) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, GOMP_4.5) \
    X(GOMP_parallel_loop_nonmonotonic_guided, GOMP_4.5) \
    X(GOMP_parallel_loop_nonmonotonic_runtime, GOMP_5.0) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, GOMP_5.0) \
    X(GOMP_parallel_reductions, GOMP_5.0)

/* Before GCC 4.9: the master runs its part itself, and then calls GOMP_parallel_end. */
#define HR_GOMP_FORKS(X) \
    X(GOMP_parallel_start, GOMP_1.0) \
    X(GOMP_parallel_sections_start, GOMP_1.0) \
    X(GOMP_parallel_loop_static_start, GOMP_1.0) \
    X(GOMP_parallel_loop_dynamic_start, GOMP_1.0) \
    X(GOMP_parallel_loop_guided_start, GOMP_1.0) \
    X(GOMP_parallel_loop_runtime_start, GOMP_1.0)

#define HR_GOMP_TASKS(X) \
    X(GOMP_task, GOMP_2.0) \
    X(GOMP_taskloop, GOMP_4.5) \
    X(GOMP_taskloop_ull, GOMP_4.5)

#define HR_GOMP_SCHEDULE(X, name, version, ull_version, state) \
    X(GOMP_loop_##name##_next, version, state) \
    X(GOMP_loop_ull_##name##_next, ull_version, state)

/* With the state that the call is in, and two arguments at most. */
#define HR_GOMP_WAITS(X) \
    X(GOMP_barrier, GOMP_1.0, BARRIER) \
    X(GOMP_barrier_cancel, GOMP_4.0, BARRIER) \
    X(GOMP_loop_end, GOMP_1.0, BARRIER) \
    X(GOMP_loop_end_cancel, GOMP_4.0, BARRIER) \
    X(GOMP_sections_end, GOMP_1.0, BARRIER) \
    X(GOMP_sections_end_cancel, GOMP_4.0, BARRIER) \
    X(GOMP_single_copy_start, GOMP_1.0, BARRIER) \
    X(GOMP_single_copy_end, GOMP_1.0, BARRIER) \
    X(GOMP_workshare_task_reduction_unregister, GOMP_5.0, BARRIER) \
    X(GOMP_critical_start, GOMP_1.0, CRITICAL) \
    X(GOMP_critical_name_start, GOMP_1.0, CRITICAL) \
    X(GOMP_atomic_start, GOMP_1.0, CRITICAL) \
    X(GOMP_taskwait, GOMP_2.0, TASKWAIT) \
    X(GOMP_taskwait_depend, GOMP_5.0, TASKWAIT) \
    X(GOMP_taskgroup_end, GOMP_4.0, TASKWAIT) \
    X(GOMP_ordered_start, GOMP_1.0, ORDERED) \
    HR_GOMP_SCHEDULE(X, ordered_static, GOMP_1.0, GOMP_2.0, ORDERED) \
    HR_GOMP_SCHEDULE(X, ordered_dynamic, GOMP_1.0, GOMP_2.0, ORDERED) \
    HR_GOMP_SCHEDULE(X, ordered_guided, GOMP_1.0, GOMP_2.0, ORDERED) \
    HR_GOMP_SCHEDULE(X, ordered_runtime, GOMP_1.0, GOMP_2.0, ORDERED) \
    HR_GOMP_SCHEDULE(X, dynamic, GOMP_1.0, GOMP_2.0, SCHEDULE) \
    HR_GOMP_SCHEDULE(X, guided, GOMP_1.0, GOMP_2.0, SCHEDULE) \
    HR_GOMP_SCHEDULE(X, runtime, GOMP_1.0, GOMP_2.0, SCHEDULE) \
    HR_GOMP_SCHEDULE(X, nonmonotonic_dynamic, GOMP_4.5, GOMP_4.5, SCHEDULE) \
    HR_GOMP_SCHEDULE(X, nonmonotonic_guided, GOMP_4.5, GOMP_4.5, SCHEDULE) \
    HR_GOMP_SCHEDULE(X, nonmonotonic_runtime, GOMP_5.0, GOMP_5.0, SCHEDULE) \
    HR_GOMP_SCHEDULE(X, maybe_nonmonotonic_runtime, GOMP_5.0, GOMP_5.0, SCHEDULE)

/* With an argument for each loop of the nest. */
#define HR_GOMP_DOACROSS(X) \
    X(GOMP_doacross_wait, GOMP_4.5) \
    X(GOMP_doacross_ull_wait, GOMP_4.5)

/* With the call that tries the same lock. Fortran's names end in an underscore. */
#define HR_GOMP_LOCKS(X) \
    X(omp_set_lock, OMP_3.0, omp_test_lock) \
    X(omp_set_lock_, OMP_3.0, omp_test_lock_) \
    X(omp_set_nest_lock, OMP_3.0, omp_test_nest_lock) \
    X(omp_set_nest_lock_, OMP_3.0, omp_test_nest_lock_)

/* All that is looked up in a runtime. */
#define HR_GOMP_CALLS(X) \
    HR_GOMP_REGIONS(X) HR_GOMP_FORKS(X) HR_GOMP_TASKS(X) HR_GOMP_WAITS(X) HR_GOMP_DOACROSS(X) \
    HR_GOMP_LOCKS(X) X(GOMP_parallel_end, ) X(omp_get_thread_num, ) X(omp_get_num_threads, ) \
    X(omp_get_max_threads, ) X(__kmpc_fork_call, ) \
    X(omp_test_lock, ) X(omp_test_lock_, ) X(omp_test_nest_lock, ) X(omp_test_nest_lock_, )
// clang-format on

#define HR_GOMP_ENUMERATOR(name, ...) HR_CALL_##name,
typedef enum { HR_GOMP_CALLS(HR_GOMP_ENUMERATOR) HR_GOMP_CALL_COUNT } hr_gomp_call;

/* Starts the definition of a wrapper. */
#define HR_VERSIONED(name, version, type)                                                          \
    __asm__(".symver hr_wrapped_" #name "," #name "@" #version ",remove");                         \
    HR_EXPORT type hr_wrapped_##name

#endif
