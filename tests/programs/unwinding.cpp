/* Exceptions and thread cancellation unwind through hot code. */
#include "storm.h"

#include <atomic>
#include <pthread.h>
#include <stdexcept>

namespace
{

double tally;
std::atomic<long> cleanups, progress;

struct Guard {
    ~Guard()
    {
        tally = flop(tally);
    }
};

struct Cleanup {
    ~Cleanup()
    {
        cleanups++;
    }
};

OPAQUE void inner(long i)
{
    tally = flop(tally);
    if (i % 1009 == 0)
        throw std::runtime_error("expected");
    tally = flop(tally);
}

OPAQUE void middle(long i)
{
    Guard guard;
    inner(i);
    tally = flop(tally);
}

OPAQUE void outer(long i)
{
    try {
        middle(i);
    } catch (const std::exception &) {
        if (i % 2)
            throw;
    }
    tally = flop(tally);
}

void exceptions()
{
    long caught = 0;
    for (long i = 0; i < 6000000; i++) {
        try {
            outer(i);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    CHECK(caught == 2973); /* the odd multiples of 1009 */
    flops_expect("*", static_cast<long>(tally));
}

/* Calling through these keeps the compiler from proving that nothing unwinds. */
void (*volatile work)();

void compute_until_cancelled()
{
    int old_type;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &old_type);
    for (;;)
        progress += burn(1000);
}

void poll_until_cancelled()
{
    for (;;) {
        progress += burn(1000);
        pthread_testcancel();
    }
}

void block_until_cancelled()
{
    progress += burn(5000000);
    for (;;)
        pause();
}

void *victim(void *)
{
    Cleanup cleanup;
    work();
    return nullptr;
}

void cancellation()
{
    void (*const ways[])() = {compute_until_cancelled, poll_until_cancelled, block_until_cancelled};
    for (long round = 0; round < 18; round++) {
        pthread_t thread;
        void *result;
        work = ways[round % 3];
        progress = 0;
        CHECK(pthread_create(&thread, nullptr, victim, nullptr) == 0);
        while (progress < 5000000)
            usleep(500);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED && cleanups == round + 1);
    }
}

} // namespace

int main(int, char **argv)
{
    static const test_case cases[] = {{"exceptions", exceptions}, {"cancellation", cancellation}};
    return storm_case_run(cases, LENGTH(cases), argv, __builtin_return_address(0));
}
