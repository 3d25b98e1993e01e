/* A debug build.
 * before: -O0
 * after:  -O3 -march=native */
#include "polynomial.h"

int main(int argc, char **argv)
{
    return evaluate_often(repeats(argc, argv, 2e5));
}
