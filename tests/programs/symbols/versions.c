/* A library with two versions of one symbol; see versions.map. */
int old_work(void)
{
    return 1;
}

int new_work(void)
{
    return 2;
}

__asm__(".symver old_work, work@V1\n.symver new_work, work@@V2");
