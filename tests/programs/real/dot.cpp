#include <cstdio>
#include <numeric>
#include <thread>
#include <vector>

namespace algebra
{
template <typename T> __attribute__((noinline)) T dot(const std::vector<T> &x)
{
    return std::inner_product(x.begin(), x.end(), x.begin(), T()); /* the sum */
}
} // namespace algebra

int main()
{
    const std::vector<double> x(50, 2);
    std::thread([&] { std::printf("%.0f\n", algebra::dot(x)); }).join();
}
