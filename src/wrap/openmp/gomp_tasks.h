#ifndef HR_WRAP_OPENMP_GOMP_TASKS_H
#define HR_WRAP_OPENMP_GOMP_TASKS_H

typedef void hr_task_body(void *);

/* A function that runs a task's own as work, wherever the runtime starts it. It leaves the task's
 * argument alone, as libgomp copies that and writes into it. Past 2,048 task constructs in a
 * process, a function is returned as it is. */
hr_task_body *hr_gomp_task_wrap(hr_task_body *function);

#endif
