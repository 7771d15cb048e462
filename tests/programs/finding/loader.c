/* loader LIBRARY FUNCTION...: for each pair, loads the library, calls the function and unloads it.
 */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*function)(void) = library ? (void (*)(void))dlsym(library, argv[i + 1]) : NULL;
        if (!function)
            return 1;
        function();
        dlclose(library);
    }
    return 0;
}
