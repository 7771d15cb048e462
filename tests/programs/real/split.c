/* For -fsplit-stack: the frames of descend() take several segments. Each level multiplies once. */
static volatile double product = 1;

__attribute__((noipa)) static void descend(int levels)
{
    volatile char room[8192];
    room[0] = 0;
    if (levels > 1)
        descend(levels - 1);
    product = product * 1.5;
}

int main(void)
{
    descend(20);
    product = product * 1.5;
    return 0;
}
