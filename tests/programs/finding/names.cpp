// Each function multiplies a number of times that tells it from the others.
#include "work.h"

namespace dsp
{
void scale(int)
{
    MULTIPLY(1);
}

void scale(const char *, double)
{
    MULTIPLY(2);
}

template <typename T> void mix(T)
{
    MULTIPLY(4);
}

struct Filter {
    Filter()
    {
        MULTIPLY(16);
    }
    void operator()(int) const
    {
        MULTIPLY(32);
    }
};
} // namespace dsp

int main()
{
    dsp::scale(1);
    dsp::scale("", 1);
    dsp::mix(1);
    dsp::mix(1.0F);
    dsp::Filter()(1);
}
