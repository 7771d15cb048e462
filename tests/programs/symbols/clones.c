/* Functions under the names that compilers give to clones, and under names that no C program has.
 */
#define DEFINE(function, symbol)                                                                   \
    int function(void) __asm__(symbol);                                                            \
    int function(void)                                                                             \
    {                                                                                              \
        return __LINE__;                                                                           \
    }

DEFINE(a, "f")
DEFINE(b, "f.constprop.0")
DEFINE(c, "f.isra.0")
DEFINE(d, "f.part.0")
DEFINE(e, "f.cold")
DEFINE(g, "f.cold.1")
DEFINE(h, "f._omp_fn.0")
DEFINE(i, "f.lto_priv.0")
DEFINE(j, "f.llvm.123")
DEFINE(k, "f.__uniq.1")
DEFINE(l, "f.localalias")
DEFINE(m, "f.part.0.isra.0.cold")
DEFINE(n, "_ZN2ns1gEi.part.0.constprop.0")
DEFINE(o, "f.Method")
DEFINE(p, "ff")
DEFINE(q, "\"odd: \xff[*\"")
DEFINE(r, "_ZN4demo6kernel17h0123456789abcdefE.llvm.42")
DEFINE(s, "_ZN40_$LT$demo..Fir$u20$as$u20$demo..Step$GT$4step17h0123456789abcdefE")

__attribute__((target_clones("default", "avx2", "sse4.2"))) int versions(int value)
{
    return value + 1;
}

int main(int argc, char **argv)
{
    return versions(argc);
}
