/* A busy server for the tests of --pid: server [MODE]
 *
 * A client process keeps three worker threads busy over sockets, and checks every answer. Other
 * threads sleep in system calls that must never return. Anything amiss is printed, and ends the
 * server with status 1. It writes the file `ready` once all is running, and a line on its standard
 * input is a command: `quit`, `die`, or the path of a program to execute. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 3, SLEEPERS = 6, WORDS = 8 };

static const char *mode = "";
static int sockets[WORKERS][2];
static uint64_t *table; /* This heap block is older than any attaching. */
static pid_t client;
static atomic_int signals_taken, started;

/* Returns key + the sum of WORDS words: 2 + 3 * 8 + 1 = 27 instructions, with 8 loads of words. */
uint64_t checksum(const uint64_t *words, uint64_t key);
__asm__(".globl checksum; .type checksum, @function\n"
        "checksum: mov %rsi, %rax; mov $8, %ecx\n"
        "1: add -8(%rdi,%rcx,8), %rax; dec %ecx; jnz 1b\n"
        "ret; .size checksum, . - checksum");

/* A thread in this function is always among the bytes that a jump to an entry stub would take. */
void *spin(void *unused);
__asm__(".globl spin; .type spin, @function\n"
        "spin: nop; 1: pause; jmp 1b; .size spin, . - spin");

static void check(int holds, const char *what)
{
    if (holds)
        return;
    dprintf(STDOUT_FILENO, "FAILED: %s (%s)\n", what, strerror(errno));
    _exit(1);
}

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static int has_foreign_memory(void)
{
    static char maps[1 << 16];
    const int file = open("/proc/self/maps", O_RDONLY);
    size_t size = 0;
    for (ssize_t count; (count = read(file, maps + size, sizeof maps - 1 - size)) > 0;)
        size += (size_t)count;
    maps[size] = '\0';
    close(file);
    return strstr(maps, "memfd:") != NULL;
}

/* The child runs hooked functions, and waits until it is rid of stepcount's memory. */
static void fork_child(void)
{
    const pid_t child = fork();
    if (child == 0) {
        for (int tries = 0; has_foreign_memory() && tries < 5000; tries++)
            usleep(1000);
        void *volatile block = malloc(8);
        free(block);
        _exit(has_foreign_memory() || checksum(table, 0) != WORDS);
    }
    int status = 1;
    check(waitpid(child, &status, 0) == child && status == 0, "a forked child");
}

static void *answer_in_thread(void *key)
{
    return (void *)checksum(table, (uintptr_t)key);
}

__attribute__((noipa)) uint64_t handle(uint64_t key)
{
    uint64_t *copy = malloc(WORDS * sizeof *copy);
    memcpy(copy, table, WORDS * sizeof *copy);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    void *answer = (void *)checksum(copy, key);
    free(copy);
    pthread_t thread;
    if (is("spawning") && key % 8 == 0)
        fork_child();
    if (is("spawning") && key % 8 == 1)
        check(pthread_create(&thread, NULL, answer_in_thread, (void *)key) == 0 &&
                  pthread_join(thread, &answer) == 0,
              "a thread");
    return (uintptr_t)answer;
}

static void *work(void *index)
{
    const int socket = sockets[(intptr_t)index][0];
    for (uint64_t key, count = 0;; count++) {
        const ssize_t size = read(socket, &key, sizeof key);
        if (size == 0)
            return NULL;
        check(size == sizeof key, "a worker's read");
        const uint64_t answer = handle(key) + checksum(table, 0);
        check(write(socket, &answer, sizeof answer) == sizeof answer, "a worker's write");
        started += count == 16;
    }
}

static void *sleep_for_ever(void *index)
{
    int ends[2];
    sem_t never;
    sigset_t signals;
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0), events = epoll_create1(0);
    struct sockaddr_un address = {AF_UNIX};
    sprintf(address.sun_path, "socket.%d.%d", getpid(), (int)(intptr_t)index);
    check(pipe(ends) == 0 && sem_init(&never, 0, 0) == 0 &&
              bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, 1) == 0,
          "setting up");
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR2);
    started++;
    /* GDB by itself makes two of these calls fail with EINTR. */
    switch (is("tolerant") ? 0 : (intptr_t)index) {
    case 0:
        check(read(ends[0], &(char){0}, 1) > 1, "read");
        break;
    case 1:
        check(accept(listener, NULL, NULL) == -2, "accept");
        break;
    case 2:
        check(epoll_wait(events, &(struct epoll_event){0}, 1, 10000000) > 1, "epoll_wait");
        break;
    case 3:
        check(nanosleep(&(struct timespec){10000}, NULL) > 0, "nanosleep");
        break;
    case 4:
        check(sem_wait(&never) > 0, "futex");
        break;
    default:
        check(sigwaitinfo(&signals, NULL) == 0, "sigwaitinfo");
    }
    return NULL;
}

static volatile sig_atomic_t is_ending;

static void end_client(int number)
{
    is_ending = 1;
}

/* In the mode `signals` it sends the server queued signals too, which are numbered. */
static void run_client(pid_t server)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int i = 0; i < WORKERS; i++)
        close(sockets[i][0]);
    int sent = 0;
    for (uint64_t key = 0; !is_ending; key++) {
        for (int i = 0; i < WORKERS; i++)
            if (write(sockets[i][1], &key, sizeof key) != sizeof key)
                _exit(0);
        if (is("signals") && key % 16 == 0 && sent < 100000)
            sigqueue(server, SIGRTMIN, (union sigval){sent++});
        for (uint64_t i = 0, answer; i < WORKERS; i++) {
            if (read(sockets[i][1], &answer, sizeof answer) != sizeof answer)
                _exit(0);
            check(answer == key + 2 * WORDS, "an answer");
        }
        if (is("signals") || is("spawning"))
            usleep(200);
    }
    _exit(sent % 100 + 100);
}

static void take_signal(int number, siginfo_t *info, void *context)
{
    check(info->si_code == SI_QUEUE && info->si_pid == client &&
              info->si_value.sival_int == signals_taken++,
          "a queued signal");
}

static void refuse_signal(int number)
{
    check(0, strsignal(number));
}

static void forbid_memfd(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0,
          "seccomp");
}

/* As in many servers, only the first thread takes signals. */
static void start_threads(void)
{
    sigset_t all, old;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    for (intptr_t i = 0; i < WORKERS + SLEEPERS; i++)
        check(pthread_create(&thread, NULL, i < WORKERS ? work : sleep_for_ever,
                             (void *)(i < WORKERS ? i : i - WORKERS)) == 0,
              "pthread_create");
    if (is("spinning"))
        pthread_create(&thread, NULL, spin, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    while (started < WORKERS + SLEEPERS)
        usleep(1000);
}

int main(int argc, char **argv)
{
    mode = argc > 1 ? argv[1] : "";
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Yama would let only an ancestor attach. */
    table = malloc(WORDS * sizeof *table);
    for (int i = 0; i < WORDS; i++)
        table[i] = 1;
    for (int i = 0; i < WORKERS; i++)
        check(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]) == 0, "socketpair");
    signal(SIGUSR1, end_client);
    sigaction(SIGRTMIN,
              &(struct sigaction){.sa_sigaction = take_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    sigset_t queued;
    sigemptyset(&queued);
    sigaddset(&queued, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &queued, NULL);
    const pid_t server = getpid();
    if ((client = fork()) == 0)
        run_client(server);
    sigprocmask(SIG_UNBLOCK, &queued, NULL);
    signal(SIGINT, refuse_signal);
    signal(SIGTERM, refuse_signal);
    signal(SIGHUP, refuse_signal);
    signal(SIGTRAP, is("signals") ? refuse_signal : is("spawning") ? SIG_IGN : SIG_DFL);
    if (is("seccomp"))
        forbid_memfd();
    if (is("undumpable"))
        prctl(PR_SET_DUMPABLE, 0);
    start_threads();
    close(creat("ready", 0666));

    char command[4096] = "";
    check(read(STDIN_FILENO, command, sizeof command - 1) > 0, "reading a command");
    command[strcspn(command, "\n")] = '\0';
    if (strcmp(command, "die") == 0)
        raise(SIGXCPU);
    int status = 0;
    kill(client, SIGUSR1);
    check(waitpid(client, &status, 0) == client && WEXITSTATUS(status) == signals_taken % 100 + 100,
          "the client");
    if (command[0] == '/')
        execl(command, command, NULL);
    puts("served");
    return 7;
}
