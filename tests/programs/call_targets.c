/* Direct and indirect calls whose numbers are known, for the HTML page. Build it with -O0. */

static volatile int sum;

static void leaf(int turns)
{
    for (int i = 0; i < turns; i++)
        sum += i;
}

static void often(void)
{
    leaf(100);
}

static void seldom(void)
{
    leaf(10);
}

static void first_twin(void)
{
    sum++;
}

static void second_twin(void)
{
    first_twin();
}

static void top(void)
{
    void (*const callees[])(void) = {often, often, seldom, often};
    for (int i = 0; i < 4; i++)
        callees[i]();
    second_twin();
}

int main(void)
{
    top();
    return 0;
}
