// Ordinary code, whose inlined instructions the compiler mingles with their hosts'.
#include <array>

#include "../finding/work.h"

namespace dsp
{
struct Filter {
    double state = 0;
    double step(double x)
    {
        state = state * 0.5 + x;
        return state;
    }
};

template <typename T> inline T clip(T x, T limit)
{
    return x > limit ? limit : x < -limit ? -limit : x;
}

static inline __attribute__((always_inline)) void scale(int)
{
    MULTIPLY(1);
}

static inline __attribute__((always_inline)) void scale(double)
{
    MULTIPLY(10);
}
} // namespace dsp

std::array<double, 12> samples = {3, -9, 1, 8, 0, -2, 7, 7, -5, 4, 1, 2};
volatile int length = 12;
volatile double sink;

extern "C" FUNCTION void host()
{
    dsp::Filter filter;
    for (int i = 0; i < length; i++)
        sink = dsp::clip(filter.step(samples[i]), 4.0) + dsp::clip(i - 6, 3);
    dsp::scale(1);
    dsp::scale(1.0);
}

int main()
{
    host();
}
