/* The linker drops `unused`, and moves its debug information to address 0, from where it is long
 * enough to cover the real code. */
#define TIMES_8(x) x x x x x x x x
#define FILL TIMES_8(TIMES_8(TIMES_8(__asm__ volatile(".skip 7, 0x90"); sink++;)))

volatile int sink;

void unused(void)
{
    FILL;
    FILL;
    FILL;
}

int main(void) /* first */
{
    for (int i = 0; i < 100; i++)
        sink += i;
    return sink;
} /* last */
