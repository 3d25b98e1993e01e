/* A plug-in whose code follows from NUMBER. All take the same number of pages, so that one comes
 * to lie where another was unloaded. */
#include "plugin.h"

#ifndef NUMBER
#define NUMBER 0
#endif

extern Plugin plugin;

namespace
{
constexpr uint32_t ADDEND = 1000 + NUMBER;

template <uint32_t Seed, int Depth> constexpr uint32_t node(uint32_t x);

template <uint32_t Seed, int Depth> [[gnu::noinline]] constexpr uint32_t called(uint32_t x)
{
    return node<Seed, Depth>(x);
}

template <uint32_t Seed, int Depth> constexpr uint32_t node(uint32_t x)
{
    constexpr uint32_t left = scramble(Seed), right = scramble(~Seed), kind = left % 4;
    if constexpr (Depth == 0) {
        return (x ^ x >> (1 + Seed % 15)) * (left | 1) + right;
    } else if constexpr (kind == 0) {
        return node<left, Depth - 1>(node<right, Depth - 1>(x));
    } else if constexpr (kind == 1) {
        return x >> Seed % 32 & 1 ? node<left, Depth - 1>(x) : node<right, Depth - 1>(x);
    } else if constexpr (kind == 2) {
        for (uint32_t left_to_do = 1 + x % 5; left_to_do > 0; left_to_do--)
            x = node<left, Depth - 1>(x);
        return x;
    } else {
        return called<left, Depth - 1>(x) + called<right, Depth - 1>(~x);
    }
}

constexpr uint32_t churn(uint32_t x)
{
    return node<scramble(ADDEND), 5>(x);
}

uint32_t add(uint32_t x)
{
    return x > 100 ? 0 : x + ADDEND;
}

uint32_t through(Function function, uint32_t x)
{
    struct Frame {
        ~Frame()
        {
            plugin.unwound += ADDEND;
        }
    } frame;
    return function(x);
}

[[gnu::destructor]] void unload()
{
    if (plugin.on_unload)
        plugin.on_unload(0);
}

constexpr Plugin EXPORTED = {
    ADDEND, add, churn, {churn(0), churn(1), churn(2), churn(3)}, through, 0, nullptr,
};
} // namespace

Plugin plugin = EXPORTED;
