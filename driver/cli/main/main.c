/* The entry point of stepcount. */
#include <locale.h>

#include "driver/cli/cli.h"
#include "driver/cli/main/out_of_memory.h"
#include "driver/cli/main/subcommands.h"

int main(int argc, char **argv)
{
    out_of_memory_catch();
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    const int status = subcommands_dispatch(argc, argv, &error);
    if (error)
        cli_say("%s", error->message);
    return status;
}
