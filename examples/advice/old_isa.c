/* A loop that is vectorised for the first x86-64 processors.
 * before: -O3
 * after:  -O3 -march=native */
#include "polynomial.h"

int main(int argc, char **argv)
{
    return evaluate_often(repeats(argc, argv, 8e5));
}
