/* Vectors narrower than the processor's.
 * before: -O3 -march=native -mprefer-vector-width=128
 * after:  -O3 -march=native -mprefer-vector-width=512 */
#include "polynomial.h"

int main(int argc, char **argv)
{
    return evaluate_often(repeats(argc, argv, 1.2e6));
}
