/* C++ coroutines of every kind. Each multiplies its own number of times, and is suspended after
 * each multiplication. */
#include <coroutine>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

volatile double x = 1;

#define MULTIPLY(times)                                                                            \
    for (int i = 0; i < (times); i++) {                                                            \
        x = x * 1.001;                                                                             \
        co_await std::suspend_always{};                                                            \
    }

/* Its multiplication runs when the coroutine is destroyed. */
struct Guard {
    ~Guard()
    {
        x = x * 1.001;
    }
};

Task produce(int){MULTIPLY(1)}

Task produce(double)
{
    MULTIPLY(2)
}

template <class T> Task generic(T)
{
    MULTIPLY(4)
}

struct Source {
    Task read() const
    {
        MULTIPLY(8)
    }
};

Task abandoned()
{
    Guard guard;
    for (;;)
        co_await std::suspend_always{};
}

/* GCC cannot compile one with C linkage. */
#ifdef __clang__
extern "C"
#endif
    Task
    unmangled()
{
    MULTIPLY(16)
}

__attribute__((noinline)) void finish(Task task)
{
    while (!task.handle.done())
        task.handle.resume();
    task.handle.destroy();
}

__attribute__((noinline)) void abandon(Task task)
{
    task.handle.resume();
    task.handle.destroy();
}

int main()
{
    const Source source;
    finish(produce(1));
    finish(produce(1.0));
    finish(generic('a'));
    finish(generic(1L));
    finish(source.read());
    finish(unmangled());
    abandon(abandoned());
}
