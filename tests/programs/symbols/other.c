/* Has a static function of the same name as one in plain.c. */
volatile int scale = 7;

__attribute__((noinline)) static int twin(int value)
{
    return value / scale;
}

__attribute__((noinline)) int other(int value)
{
    return twin(value) + 1;
}
