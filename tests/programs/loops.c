/* Loops whose entries and iterations can be read off the source. loops.bats has the sums. */
#include <setjmp.h>

#define KERNEL __attribute__((noinline))

volatile int sink;
volatile int three = 3, five = 5, seven = 7;

KERNEL void nest(int rows, int columns, int depth)
{
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            for (int k = 0; k < depth; k++)
                sink = i + j + k;
}

KERNEL void triangle(int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++)
            sink = j;
        sink = i;
    }
}

KERNEL void at_bottom(int n)
{
    do {
        if (n == sink)
            break;
        n--;
    } while (n > 0);
}

KERNEL void two_conditions(int n, int limit)
{
    int i = 0;
    while (i < n && i * i < limit)
        sink = i++;
}

KERNEL int search(int n, int wanted)
{
    for (int i = 0; i < n; i++) {
        sink = i;
        if (sink == wanted)
            return i;
    }
    return -1;
}

KERNEL void skipping(int n)
{
    while (n-- > 0) {
        if (n % 3 == 0)
            continue;
        sink = n;
    }
}

KERNEL void bare_nest(void)
{
    static volatile int outer, inner;
    while (outer++ < 5)
        while (inner++ % 4 != 3)
            sink = 1;
}

KERNEL void inner_first(int rows, int columns)
{
    int j = 0;
    do {
        do
            sink = j;
        while (++j % columns != 0);
        sink = rows;
    } while (--rows > 0);
}

KERNEL void while_first(int rows)
{
    int j = 0;
    for (;;) {
        while (++j % 4 != 0)
            sink = j;
        if (--rows == 0)
            return;
    }
}

/* clang-format off */
KERNEL int always_found(int n, int wanted)
{
    int i;
    for (i = 0; i < n; i++) if ((sink = i) == wanted) break;
    return i;
}
/* clang-format on */

KERNEL void break_first(int n)
{
    int i = 0;
    for (;;) {
        if (i == n)
            break;
        i++;
    }
}

KERNEL void break_last(int n)
{
    for (;;) {
        sink = n;
        if (--n == 0)
            break;
    }
}

KERNEL void going_back(int n)
{
again:
    sink = n;
    if (--n > 0)
        goto again;
}

KERNEL int leaf(int x)
{
    return sink = x;
}

KERNEL void calling(int n)
{
    for (int i = 0; i < n; i++)
        leaf(leaf(i));
}

KERNEL void recursive(int depth)
{
    for (int i = 0; i < three; i++)
        if (depth > 0)
            recursive(depth - 1);
}

static jmp_buf recovery;

KERNEL void fail_if_odd(int x)
{
    if (x % 2)
        longjmp(recovery, 1);
}

KERNEL void recovering(int n)
{
    for (volatile int i = 0; i < n; i++)
        if (setjmp(recovery) == 0)
            fail_if_odd(i);
}

KERNEL int threaded(const char *code)
{
    static const void *const handlers[] = {&&stop, &&add, &&twice, &&negate};
    int value = 0;
    goto *handlers[*code++ - '0'];
add:
    value += 1;
    goto *handlers[*code++ - '0'];
twice:
    value *= 2;
    goto *handlers[*code++ - '0'];
negate:
    value = -value;
    goto *handlers[*code++ - '0'];
stop:
    return value;
}

float x[64], y[64];

KERNEL void scale(int n, float by)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] * by + 1;
}

/* GCC moves the two delays on at the top of the loop, and enters it after that. */
KERNEL void delaying(int n)
{
    float last = y[0], before = y[1];
    while (n > 0) {
        const float next = x[n] + last * before;
        y[n] = next;
        before = last;
        last = next;
        n--;
    }
    y[0] = before;
}

int main(void)
{
    nest(three, five, seven);
    triangle(seven);
    sink = 2;
    at_bottom(seven);
    sink = -1;
    at_bottom(five);
    two_conditions(five, 100);
    two_conditions(seven, five);
    search(seven, three);
    search(five, seven);
    skipping(seven);
    bare_nest();
    inner_first(three, five);
    while_first(five);
    always_found(seven, three);
    break_first(five);
    break_last(five);
    going_back(five);
    calling(five);
    recursive(three - 1);
    recovering(seven);
    const char *volatile code = "112132331210";
    sink = threaded(code);
    scale(seven * seven, (float)three);
    delaying(seven);
    return 0;
}
