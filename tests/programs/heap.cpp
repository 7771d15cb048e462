// Each function is a region. Built with -O0, where allocators lie deepest below the user's code.
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

struct Pair {
    volatile std::uint64_t first, second;
};

struct alignas(128) Wide {
    volatile std::uint64_t word;
};

static volatile std::size_t too_much = SIZE_MAX / 4;

void forms()
{
    Pair *one = new Pair;
    Pair *several = new Pair[3];
    Pair *spare = new (std::nothrow) Pair[5];
    Wide *wide = new Wide;
    one->first = 1;
    several[0].second = one->first;
    several[2].first = 2;
    spare[4].second = 3;
    wide->word = 4;
    delete wide;
    delete[] spare;
    delete[] several;
    delete one;
}

void containers()
{
    std::vector<int> numbers;
    for (int i = 0; i < 3; i++)
        numbers.push_back(i);
    const auto owner = std::make_unique<Pair>();
}

void after_failure()
{
    Pair *late = new Pair[7];
    late->first = 1;
    delete[] late;
}

int main()
{
    forms();
    containers();
    try {
        ::operator delete(::operator new(too_much));
    } catch (const std::bad_alloc &) {
        after_failure();
    }
}
