/* Calls every `case` of the assembly files that it is linked with. */
typedef void Case(void);
extern Case *const __start_cases[], *const __stop_cases[];

int main(void)
{
    for (Case *const *next = __start_cases; next < __stop_cases; next++)
        (*next)();
    return 0;
}
