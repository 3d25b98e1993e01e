/* What happens as a thread ends or forks. Before glibc 2.34 keys are in libpthread, which may come
 * later than the wrappers, or never. Each library of wrappers has its own copy. */
#ifndef HR_WRAP_THREADS_H
#define HR_WRAP_THREADS_H

#include <pthread.h>

/* A zeroed one does nothing. */
typedef struct {
    pthread_key_t key;
    int (*set)(pthread_key_t key, const void *value);
} hr_thread_key;

/* `ended` gets the value of each thread that ends with one, and `forked` runs in each child. */
hr_thread_key hr_threads_watch(void (*ended)(void *value), void (*forked)(void));

static inline void hr_thread_key_set(const hr_thread_key *key, const void *value)
{
    if (key->set)
        key->set(key->key, value);
}

#endif
