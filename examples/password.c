/* Two ways to compare a guess with a secret. The time of the first tells how much of the guess is
 * right. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH = 8 };

__attribute__((noinline)) bool check_quickly(const char *secret, const char *guess);
__attribute__((noinline)) bool check_evenly(const char *secret, const char *guess);

bool check_quickly(const char *secret, const char *guess)
{
    for (int i = 0; i < LENGTH; i++)
        if (secret[i] != guess[i])
            return false;
    return true;
}

bool check_evenly(const char *secret, const char *guess)
{
    int differences = 0;
    for (int i = 0; i < LENGTH; i++)
        differences |= secret[i] ^ guess[i];
    return differences == 0;
}

int main(void)
{
    static const char secrets[][LENGTH + 1] = {"marigold", "mandolin", "tamarind"};
    char secret[LENGTH];
    int matches = 0;
    for (size_t i = 0; i < sizeof secrets / sizeof *secrets; i++) {
        memcpy(secret, secrets[i], LENGTH);
        matches += check_quickly(secret, "mandolin") + check_evenly(secret, "mandolin");
    }
    printf("matches: %d\n", matches);
    return 0;
}
