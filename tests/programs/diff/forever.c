/* Calls sum() without end, as firmware would. With an argument, each call adds twice as much. */
int numbers[64];
volatile int result;

__attribute__((noinline)) int sum(int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += numbers[i];
    return total;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (;;)
        result = sum(argc > 1 ? 64 : 32);
}
