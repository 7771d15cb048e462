#include <locale.h>

#include "driver/cli/commands.h"
#include "driver/cli/out_of_memory.h"

int main(int argc, char **argv)
{
    out_of_memory_catch();
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    const int status = commands_dispatch(argc, argv, &error);
    if (error)
        cli_say("%s", error->message);
    return status;
}
