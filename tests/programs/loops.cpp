// A loop that goes on after it has caught an exception.
#include <vector>

volatile int sink;

__attribute__((noinline)) void throw_if_odd(int x)
{
    if (x % 2)
        throw x;
}

extern "C" __attribute__((noinline)) void catching(const std::vector<int> &values)
{
    for (int value : values) {
        try {
            throw_if_odd(value);
        } catch (int odd) {
            sink = odd;
        }
    }
}

int main()
{
    catching({2, 1, 3, 4, 5, 6, 8});
    catching({1, 1, 2});
}
