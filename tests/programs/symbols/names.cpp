// The kinds of C++ name. Built without optimisation, so that every function has a symbol.
namespace ns
{
int k(int value)
{
    return value;
}

int k(const char *text)
{
    return *text;
}

static inline __attribute__((always_inline)) int gone(int value)
{
    return value * 5;
}
} // namespace ns

namespace
{
int hidden(int value)
{
    return ns::gone(value);
}
} // namespace

struct Vec {
    int x;
    Vec() : x(1)
    {
    }
    int get(int)
    {
        return x;
    }
    int get(int) const
    {
        return -x;
    }
    int size() const
    {
        return 1;
    }
    int operator+(const Vec &other)
    {
        return x + other.x;
    }
    int operator*(int factor)
    {
        return x * factor;
    }
    int operator*=(int factor)
    {
        return x *= factor;
    }
    int operator()(int value)
    {
        return value;
    }
    int operator[](int index)
    {
        return index;
    }
    operator char *()
    {
        return nullptr;
    }
};

template <typename T> struct Box {
    T open()
    {
        return T();
    }
};

template <typename T> T sum(const T *values, int count)
{
    return values[count];
}

template <typename T> bool operator<(Box<T>, Box<T>)
{
    return false;
}

template <typename T> int (*chooser(T))(int)
{
    return ns::k;
}

__attribute__((abi_tag("v2"))) int tagged(Vec *)
{
    return 2;
}

int take(char *)
{
    return 1;
}

int take(char **)
{
    return 2;
}

int outer(int value)
{
    auto add = [value](int more) { return value + more; };
    return add(1);
}

struct Left {
    virtual int left()
    {
        return 0;
    }
};

struct Right {
    virtual int right() = 0;
};

struct Both : Left, Right {
    int right() override
    {
        return 1;
    }
};

namespace ns
{
int total;
}

int main()
{
    Vec vec;
    const Vec fixed;
    Both both;
    int integers[1] = {};
    double reals[1] = {};
    vec *= vec.get(0) + fixed.get(0) + vec.size() + (vec + fixed) + vec * 2 + vec(1) + vec[0];
    ns::total = sum(integers, 0) + sum(reals, 0) + Box<int>().open() + (Box<int>() < Box<int>());
    return hidden(1) + chooser('c')(1) + take(vec) + both.right();
}
