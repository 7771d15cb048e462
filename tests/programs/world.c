/* Prints one aspect of the world that it finds itself in, named by its first argument. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void marker(void)
{
    __asm__ volatile("");
}

/* The first call of a library's function, which lazy binding has yet to look up. */
__attribute__((noinline)) int first_call(void)
{
    return getppid() > 0;
}

__attribute__((noinline)) void copy_input(void)
{
    char buffer[4096];
    for (ssize_t size; (size = read(STDIN_FILENO, buffer, sizeof buffer)) > 0;)
        if (write(STDOUT_FILENO, buffer, size) != size)
            abort();
}

static int print_strings(char **strings)
{
    for (; *strings; strings++)
        printf("[%s]\n", *strings);
    return 0;
}

static int arguments(char **argv)
{
    return print_strings(argv);
}

static int environment(char **argv)
{
    return print_strings(environ);
}

static int descriptors(char **argv)
{
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d %#x\n", fd, fcntl(fd, F_GETFL));
    return dprintf(7, "to seven\n") < 0;
}

static int inheritance(char **argv)
{
    char directory[4096];
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        if (action.sa_handler == SIG_IGN)
            printf("ignores %d\n", number);
        if (sigismember(&blocked, number))
            printf("blocks %d\n", number);
    }
    return printf("umask %o in %s\n", umask(0), getcwd(directory, sizeof directory)) < 0;
}

static int streams(char **argv)
{
    copy_input();
    return fputs("to standard error\n", stderr) < 0;
}

static int terminal(char **argv)
{
    char line[64];
    printf("terminals %d%d%d, foreground %d\n", isatty(0), isatty(1), isatty(2),
           tcgetpgrp(0) == getpgrp());
    return !fgets(line, sizeof line, stdin) || printf("read %s", line) < 0;
}

static int layout(char **argv)
{
    return printf("randomised %d\n%p %p %p\n", !(personality(0xffffffff) & ADDR_NO_RANDOMIZE),
                  (void *)&argv, (void *)&environ, sbrk(0)) < 0;
}

static int binding(char **argv)
{
    return !first_call();
}

static int status(char **argv)
{
    return (int)strtol(argv[2], NULL, 10);
}

static int die(char **argv)
{
    return raise(status(argv));
}

static int child(char **argv)
{
    if (fork() == 0) {
        marker();
        free(strdup(argv[0]));
        _exit(9);
    }
    int result = 0;
    wait(&result);
    return WIFEXITED(result) ? WEXITSTATUS(result) : 1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(char **argv);
    } aspects[] = {
        {"arguments", arguments},
        {"environment", environment},
        {"descriptors", descriptors},
        {"inheritance", inheritance},
        {"streams", streams},
        {"terminal", terminal},
        {"layout", layout},
        {"binding", binding},
        {"status", status},
        {"die", die},
        {"child", child},
    };
    marker();
    for (size_t i = 0; argc > 1 && i < sizeof aspects / sizeof *aspects; i++)
        if (strcmp(argv[1], aspects[i].name) == 0)
            return aspects[i].run(argv);
    return 2;
}
