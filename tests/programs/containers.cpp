// Kernels whose loops end by a container's size and by its iterators.
#include <vector>

using Samples = std::vector<float>;

float dot(const Samples &a, const Samples &b)
{
    float sum = 0;
    for (Samples::size_type i = 0; i < a.size(); i++)
        sum += a[i] * b[i];
    return sum;
}

float largest(const Samples &samples)
{
    float most = 0;
    for (const float sample : samples)
        most = sample > most ? sample : most;
    return most;
}

int main()
{
    const Samples a(256, 1), b(256, 2);
    return dot(a, b) + largest(a) < 0;
}
