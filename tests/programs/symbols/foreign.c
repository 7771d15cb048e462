/* For any processor, with no C library: calls through the PLT, and frames of two shapes. */
void imported(void *room);
void also_imported(void);

static void chosen(void)
{
}

/* Clang calls the choice of a resolver directly if it can tell what that is. */
static void (*resolve(void))(void)
{
    void (*volatile choice)(void) = chosen;
    return choice;
}

__attribute__((visibility("hidden"))) void indirect(void) __attribute__((ifunc("resolve")));

void fixed(void)
{
    char room[40];
    imported(room);
    also_imported();
    indirect();
}

void variable(int size)
{
    imported(__builtin_alloca(size));
    also_imported();
}

void tail(void)
{
    also_imported();
}
