/* Kernels whose compiled code misleads about their critical path or their storage. */
#define KERNEL __attribute__((noinline))

enum { N = 256 };
float in[N], out[N];
int positives;

/* Each symbol needs the decision on the one before, which reaches it only through a branch. */
KERNEL void equalise(float weight)
{
    float decision = 0;
    for (int i = 0; i < N; i++) {
        out[i] = in[i] - weight * decision;
        if (out[i] > 0) {
            decision = 1;
            positives++;
        } else {
            decision = -1;
        }
    }
}

/* Only the loop's counter links one element to the next. */
KERNEL void scale(int count)
{
    for (int i = 0; i < count; i++)
        out[i] = in[i] * 1.5F;
}

KERNEL float sum(void)
{
    float total = 0;
    for (int i = 0; i < N; i++)
        total += in[i];
    return total;
}

/* The array is the kernel's working memory, and the scalars beside it are not. */
KERNEL void reverse_sums(void)
{
    float sums[N];
    float total = 0;
    for (int i = 0; i < N; i++)
        sums[i] = total += in[i];
    for (int i = 0; i < N; i++)
        out[i] = sums[N - 1 - i];
}

int main(int argc, char **argv)
{
    for (int i = 0; i < N; i++)
        in[i] = (float)(i * 37 % 21 - 10);
    equalise(0.3F * (float)argc);
    scale(N * argc);
    reverse_sums();
    return sum() > 1000;
}
