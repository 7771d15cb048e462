/* Calls an inlined function with 1, 2, ... 6 turns of its loop, each of which stores once. */
static volatile int sink, calls = 6;

static inline __attribute__((always_inline)) void store(int turns)
{
    int left = turns;
    do
        sink = left;
    while (--left > 0);
}

int main(void)
{
    for (int turns = 1; turns <= calls; turns++)
        store(turns);
    return 0;
}
