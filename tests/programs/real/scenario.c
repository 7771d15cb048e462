#include "scenario.h"

#include <fcntl.h>
#include <string.h>

extern const Scenario __start_scenarios[], __stop_scenarios[];

void check_failed(const char *file, int line, const char *condition)
{
    dprintf(STDERR_FILENO, "%s:%d: failed: %s\n", file, line, condition);
    _exit(1);
}

void succeed(void)
{
    puts("ok");
    exit(0);
}

void fact(const char *name, long value)
{
    const int file = open("facts", O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(dprintf(file, "%s=%ld\n", name, value) > 0);
    close(file);
}

pthread_t start_thread(void *(*routine)(void *), long argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, (void *)argument) == 0);
    return thread;
}

void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

static void read_task(pid_t task, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", task, name);
    const int file = open(path, O_RDONLY);
    memset(text, 0, size);
    CHECK(read(file, text, size - 1) > 0);
    close(file);
}

void await_system_call(pid_t task, long number)
{
    for (;; usleep(1000)) {
        char call[32], state[64];
        long current;
        read_task(task, "syscall", call, sizeof call);
        read_task(task, "stat", state, sizeof state);
        if (sscanf(call, "%ld", &current) == 1 && current == number && strstr(state, ") S "))
            return;
    }
}

int main(int argc, char **argv)
{
    long numbers[3] = {0};
    CHECK(argc >= 2 && argc <= 5);
    for (int i = 2; i < argc; i++)
        numbers[i - 2] = atol(argv[i]);
    const Scenario *scenario = __start_scenarios;
    while (strcmp(scenario->name, argv[1]) != 0)
        CHECK(++scenario < __stop_scenarios);
    scenario->run(numbers[0], numbers[1], numbers[2]);
    unchosen(5); /* shows in the counts if a region was left open */
    succeed();
}
