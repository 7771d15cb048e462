/* The live program under GDB: its stops, registers, memory and breakpoints.
 *
 * GDB runs in non-stop mode, so each thread is stopped and resumed by itself, and it is given no
 * symbols: it then starts sooner, steps faster and plants no breakpoints of its own. A remote
 * target differs: see remote/remote.h.
 *
 * Any call on a thread can fail, because the thread may be killed at any moment. The caller then
 * leaves that thread alone: target_wait() will report its next stop, its exit, or the error. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/decode/x86/x86.h"
#include "driver/gdb/machines.h"

typedef struct Target Target;

/* Registers beyond those that instructions name. */
enum {
    TARGET_PC = REGISTER_COUNT - 2,
    TARGET_HOST_REGISTER, /* see host/host.h */
    TARGET_ORIG_RAX = TARGET_HOST_REGISTER,
};
#define REGISTER_BIT(number) ((RegisterSet)1 << (number))

typedef enum {
    STOP_NONE,    /* the wait ended with no news */
    STOP_REACHED, /* all the steps were made, or a breakpoint was reached */
    STOP_SIGNAL,  /* which is delivered when the thread is resumed */
    STOP_EXEC,    /* at the first instruction of a new program; all breakpoints are gone */
    STOP_LINKING, /* see target_watch_linking() */
    STOP_RANDOM,  /* at the start or the end of a getrandom; see target_watch_random() */
    STOP_FORK,    /* the child runs, without breakpoints, once the thread is resumed */
    STOP_THREAD_START,
    STOP_THREAD_EXIT,
    STOP_EXIT,
} StopKind;

typedef struct {
    StopKind kind;
    uint32_t thread;
    int signal;
    Child child;
    bool is_return; /* of STOP_RANDOM */
    bool took_trap; /* The breakpoint has used up a SIGTRAP that was blocked and pending. */
} Stop;

/* Starts GDB and the program. The first stops are its thread's start and its STOP_EXEC; a
 * child with memory of its own has that at once, where it stands. */
Target *target_start(const char *gdb, const Launch *launch, const Decoder *decoder, GError **error);
/* Ends GDB and, if it still runs, the program; the result is that of process_reap(). Of an
 * adopted child it is only known whether some signal killed it, which is given as SIGKILL. `kill`
 * ends its orphans too; without it, a program that the user's server runs is left running. */
int target_finish(Target *target, bool kill, int *signal_number);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

const Launch *target_launch(const Target *target);
const Machine *target_machine(const Target *target);
bool target_is_remote(const Target *target);
/* These three can only hold for a remote one. */
bool target_is_bare(const Target *target);     /* it is firmware, with no Linux beneath it */
bool target_has_threads(const Target *target); /* it has had more than one */
bool target_was_lost(const Target *target);    /* its emulator hung up before the program's end */
/* An entry of the auxiliary vector, or 0. `thread` is any live one, or 0 for the first. */
uint64_t target_auxv(Target *target, uint32_t thread, uint64_t type);

GPid target_pid(const Target *target); /* 0 if it is not our child */
/* The kernel's id of a thread; 0 on failure. */
GPid target_task(Target *target, uint32_t thread);

/* Waits for a stop, no longer than `timeout_ms` or until `wake_fd` can be read. */
bool target_wait(Target *target, int timeout_ms, int wake_fd, Stop *stop, GError **error);
/* Has target_wait() report a stop once more, after those that are waiting. */
void target_repeat_stop(Target *target, const Stop *stop);
/* Makes target_wait() fail with this message. */
void target_fail(Target *target, const char *format, ...) G_GNUC_PRINTF(2, 3);

void target_continue(Target *target, uint32_t thread);
/* The same, where only the breakpoints at `addresses` matter. */
void target_continue_to(Target *target, uint32_t thread, const uint64_t *addresses, size_t count);
/* Starts up to `count` steps, and returns how many. A signal's handler is stepped into. */
uint32_t target_step(Target *target, uint32_t thread, uint32_t count);
/* Makes one step and waits for it. If something else stops the thread, target_wait() gets that. */
bool target_step_now(Target *target, uint32_t thread);
bool target_was_stepped(Target *target, uint32_t thread); /* when it was last resumed */
/* Resumes a thread as it was last resumed. */
void target_carry_on(Target *target, uint32_t thread);
/* The si_code of the signal that stopped the thread. */
int target_signal_code(Target *target, uint32_t thread);
GPid target_signal_sender(Target *target, uint32_t thread); /* its si_pid */
/* Keeps its siginfo, to take the place of a later signal's. */
void target_save_signal(Target *target, uint32_t thread);
void target_restore_signal(Target *target, uint32_t thread);
/* Changes its si_addr, if that is `from`. */
void target_move_signal(Target *target, uint32_t thread, uint64_t from, uint64_t to);
/* The signal that stopped the thread is not to be delivered. */
void target_drop_signal(Target *target, uint32_t thread);
/* The same if the program ignores it, which it tells. With a signal to deliver, GDB does not get a
 * step past a breakpoint. */
bool target_drop_ignored(Target *target, uint32_t thread, int signal_number);
/* Has the thread take a SIGTRAP when it is resumed, and target_wait() report that. */
void target_raise_trap(Target *target, uint32_t thread);

/* Makes a system call that has failed with EINTR start again, unless a handler runs first. Where
 * the host does not allow that, target_has_failed_call() tells afterwards. */
bool target_undo_interruption(Target *target, uint32_t thread);
bool target_has_failed_call(const Target *target);
/* Stops the threads that run freely, and with `all` those that are being stepped too, in a way that
 * they cannot notice. It is not reported. Holds are counted, and the last release resumes them. */
void target_hold_threads(Target *target, bool all);
/* Without `all`, a thread that runs code in this range is only held if it is in a system call. */
void target_spare_code(Target *target, uint64_t start, uint64_t end);
void target_release_threads(Target *target);
bool target_is_held(Target *target, uint32_t thread);
/* Before a vfork, which GDB stops all threads for: holds them until it has been made. */
void target_expect_vfork(Target *target);
/* Whether every thread is stopped, and target_wait() has reported all that it has to. */
bool target_is_still(const Target *target);
/* Ends the tracing of a program that is still. Only its STOP_EXIT is reported afterwards. */
void target_detach(Target *target);

/* Signals stop their thread unless this says otherwise. */
void target_stop_on_signal(Target *target, int signal_number, bool stop);
/* While it is held, it is not delivered. Afterwards the stopped thread gets it once. */
void target_hold_signal(Target *target, uint32_t thread, int signal_number, bool hold);
/* Stops the dynamic linker once it has mapped the program's libraries, before it runs any of their
 * code. May stop it earlier too. */
void target_watch_linking(Target *target, bool watch);
/* Has `take` called when GDB lets a child go. That may be in the middle of another call, since GDB
 * moves no thread until the child of a vfork is done with the memory. */
void target_report_children(Target *target, void (*take)(void *context, Child child),
                            void *context);
/* While this is on, signals do not stop target_step_now(); they are sent again afterwards. */
void target_put_off_signals(Target *target, bool on);
/* Asks for STOP_RANDOM where the call is not stepped. This slows down all system calls. */
void target_watch_random(Target *target);
/* While this is on, a SIGTRAP that was sent is told from the end of a step, which is slower. */
void target_check_steps(Target *target, bool on);
/* Asks for STOP_FORK. */
void target_watch_forks(Target *target);

uint64_t target_pc(Target *target, uint32_t thread);
/* The thread's registers, with at least `wanted` filled in; valid until it moves. */
const Registers *target_registers(Target *target, uint32_t thread, RegisterSet wanted);
bool target_set_registers(Target *target, uint32_t thread, RegisterSet which,
                          const Registers *values);
bool target_set_register(Target *target, uint32_t thread, uint32_t number, uint64_t value);

/* Returns the number of bytes read, which is less than `size` where the memory ends. Shows what is
 * under breakpoints and patches. */
size_t target_read(Target *target, uint64_t address, void *buffer, size_t size);
/* Of a remote target: from the target itself, even where GDB would trust the file. */
size_t target_read_afresh(Target *target, uint64_t address, void *buffer, size_t size);
/* Writes read-only memory too. It fails the target unless the program is dying. */
bool target_write(Target *target, uint64_t address, const void *buffer, size_t size);

/* Breakpoints are counted: one stays until it has been removed as often as it was added. */
void target_add_breakpoint(Target *target, uint64_t address);
bool target_has_breakpoint(const Target *target, uint64_t address);
void target_remove_breakpoint(Target *target, uint64_t address);
/* Removes all in a range, however often added, whether or not the memory is still there. */
void target_clear_breakpoints(Target *target, uint64_t start, uint64_t end);

/* Whether a breakpoint there has replaced bytes of the program's. */
bool target_has_trap_byte(const Target *target, uint64_t address);
/* Moves a breakpoint into a debug register, where nothing can overwrite it. False if none is free.
 */
bool target_harden_breakpoint(Target *target, uint64_t address);
/* Takes those in a range out of the memory, which is about to be replaced. */
void target_lift_breakpoints(Target *target, uint64_t start, uint64_t end);
/* Puts back those that were lifted or overwritten. Where the program has brought back a breakpoint
 * or a patch with a copy of its own code, the bytes from under that take its place. */
void target_renew_breakpoints(Target *target, uint64_t start, uint64_t end);
/* The address of a breakpoint or a patch in a range that has been overwritten, or 0. */
uint64_t target_find_overwritten(Target *target, uint64_t start, uint64_t end);

/* Replaces code that no thread is running, unless a breakpoint or another patch is in the way. */
bool target_patch(Target *target, uint64_t address, const uint8_t *bytes, size_t size);
/* What a child that has a copy of the memory needs to take them out: see Child. */
GArray *target_list_patches(const Target *target);
/* For memory that is gone. */
void target_forget_patches(Target *target, uint64_t start, uint64_t end);
/* Puts the original bytes back, safely even while threads run them. False if there are none. */
bool target_remove_patches(Target *target, uint64_t start, uint64_t end);

/* Tells where TARGET_SCRATCH_SIZE bytes of executable memory are that the program never uses. The
 * next three run code there, and leave the thread as it was. */
enum { TARGET_SCRATCH_SIZE = 32 };
void target_set_scratch(Target *target, uint64_t address);
bool target_read_wide(Target *target, uint32_t thread, const WideRegister *wide, uint8_t *bytes);
bool target_system_call(Target *target, uint32_t thread, uint64_t number,
                        const uint64_t arguments[6], int64_t *result);
/* The program has installed the struct sock_fprog at `address`. From now on, target_system_call()
 * gives EPERM for what that forbids, and does not try it. */
void target_add_filter(Target *target, uint64_t address);
/* The thread makes the call when it is resumed, and needs no stop afterwards. A second call is made
 * before the first. Argument 2 is passed by its address if `is_indirect`. Only x86-64 does this,
 * and only without a shadow stack. */
bool target_call_on_resume(Target *target, uint32_t thread, uint64_t number,
                           const uint64_t arguments[4], bool is_indirect);
