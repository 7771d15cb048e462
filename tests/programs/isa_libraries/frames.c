/* A heap block and a struct that belong to frames far from where they are used. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct pair {
    int first, second;
};

char *volatile kept;
volatile size_t length = 24;

APART void work(struct pair *pair)
{
    pair->second = pair->first;
    kept = malloc(length);
    memcpy(kept, "with its zero, 24 bytes", length);
    kept = strdup(kept + length - 3); /* through a library that may have no unwinding tables */
    getppid();
}

/* Its frame has no fixed size, so only its frame pointer leads on. */
APART int middle(struct pair *pair)
{
    char room[length];
    kept = room;
    work(pair);
    return room[0] = 0;
}

#ifdef __arm__
__attribute__((target("arm"))) /* whose frame pointer is another */
#endif
APART int
upper(struct pair *pair)
{
    char room[length];
    kept = room;
    return room[0] = (char)middle(pair);
}

int main(void)
{
    struct pair pair = {1, 2};
    free(malloc(1)); /* The first allocation takes thousands of steps. */
    upper(&pair);
    return pair.second != 1;
}
