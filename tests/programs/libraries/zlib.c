/* A round trip, with the smallest window and tables, which are the quickest to step through. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { WINDOW_BITS = 9, MEMORY_LEVEL = 1 };

static unsigned char text[] = "abracadabra, abracadabra";
static unsigned char packed[128], unpacked[512];

__attribute__((noinline)) unsigned long work(void)
{
    z_stream out = {text, sizeof text, .next_out = packed, .avail_out = sizeof packed};
    if (deflateInit2(&out, 6, Z_DEFLATED, WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK ||
        deflate(&out, Z_FINISH) != Z_STREAM_END || deflateEnd(&out) != Z_OK)
        abort();
    z_stream in = {packed, sizeof packed, .next_out = unpacked, .avail_out = sizeof unpacked};
    if (inflateInit(&in) != Z_OK || inflate(&in, Z_FINISH) != Z_STREAM_END ||
        inflateEnd(&in) != Z_OK)
        abort();
    return crc32(0, packed, out.total_out);
}

int main(void)
{
    printf("%lx\n", work());
    return memcmp(text, unpacked, sizeof text) != 0;
}
