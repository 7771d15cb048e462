/* The C library loads a module for this conversion, though the program has no dlopen. */
#include <iconv.h>

int main(void)
{
    char from[] = "abc", to[8], *in = from, *out = to;
    size_t left = 3, room = sizeof to;
    return iconv(iconv_open("UTF-8", "KOI8-R"), &in, &left, &out, &room) != 0;
}
