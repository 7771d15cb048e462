/* Two levels of functions that exist only as inlined copies. */
static inline __attribute__((always_inline)) int inner(int value)
{
    __asm__ volatile(".globl in_inner\n.type in_inner, @object\nin_inner: nop"); /* mark */
    return value + 1;
}

static inline __attribute__((always_inline)) int middle(int value)
{
    return inner(value) * 3; /* calls inner */
}
