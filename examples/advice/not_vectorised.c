/* A loop that the compiler leaves scalar.
 * before: -O2 -fno-tree-vectorize
 * after:  -O3 -march=native */
#include "polynomial.h"

int main(int argc, char **argv)
{
    return evaluate_often(repeats(argc, argv, 4e5));
}
