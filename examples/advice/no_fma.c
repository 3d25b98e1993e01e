/* A strict language standard, with which GCC fuses nothing.
 * before: -O3 -march=native -mprefer-vector-width=512 -std=c11
 * after:  -O3 -march=native -mprefer-vector-width=512 -std=c11 -ffp-contract=fast */
#include "polynomial.h"

int main(int argc, char **argv)
{
    return evaluate_often(repeats(argc, argv, 3e6));
}
