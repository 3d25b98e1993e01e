/* 1000 FLOPs in a scope that an exception leaves, and 500 after it. */
#include "../../include/headroom.h"

static volatile double sink;

static void add(int times)
{
    for (int i = 0; i < times; i++)
        sink = sink + 1;
}

int main()
{
    const headroom::region outer("outer");
    try {
        const headroom::region inner("thrown");
        add(1000);
        throw 1;
    } catch (int) {
        add(500);
    }
}
