#include <cstdio>

namespace ocean
{
template <typename T> struct Grid {
    T cell(int i) const
    {
        return scale / static_cast<T>(i + 1);
    }
    __attribute__((noinline)) T sum(int cells) const
    {
        T total = 0;
        for (int i = 0; i < cells; i++)
            total += cell(i);
        return total;
    }
    T scale;
};
} // namespace ocean

int main(int argc, char **)
{
    std::printf("%g\n", ocean::Grid<double>{1.0 * argc}.sum(1000 * argc));
}
