/* An over-aligned local beside one of variable size makes GCC realign the stack through a pointer
 * that it saves in the frame. */
__attribute__((noipa)) void use(char *fixed, char *variable)
{
}

int main(int argc, char **argv)
{
    _Alignas(64) char fixed[64];
    use(fixed, __builtin_alloca(argc));
    __asm__ volatile(".globl in_body\n.type in_body, @object\nin_body: nop");
    return 0;
}
