/* The loops of hand_count.c, through the standard library's algorithms. */
#include "cases.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace model
{

using Field = std::vector<double>;

OPAQUE void triad(Field &a, const Field &b, const Field &c, double s)
{
    std::transform(b.begin(), b.end(), c.begin(), a.begin(),
                   [s](double x, double y) { return x + s * y; });
}

template <typename Real> OPAQUE void stencil(std::vector<Real> &a, const std::vector<Real> &b)
{
    for (size_t i = 1; i + 1 < b.size(); i++)
        a[i] = Real(0.3) * (b[i - 1] + b[i + 1]) - b[i];
}

OPAQUE void normalise(Field &a, const Field &b, const Field &c)
{
    std::transform(b.begin(), b.end(), c.begin(), a.begin(),
                   [](double x, double y) { return x / std::sqrt(x * x + y * y); });
}

OPAQUE double dot(const Field &a, const Field &b)
{
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

} // namespace model

int main(int argc, char **argv)
{
    const size_t n = 1003;
    model::Field a(n), b(n, 3), c(n, 4);
    std::vector<float> x(n), y(n, 50);
    volatile double result = 0;
    for (long round = argc > 1 ? strtol(argv[1], nullptr, 10) : 0; round > 0; round--) {
        model::triad(a, b, c, 3);
        model::stencil(x, y);
        model::normalise(a, b, c);
        result = model::dot(a, b);
    }
    printf("%ld %ld\n", static_cast<long>(result), static_cast<long>(x[n / 2]));
}
