// Virtual bases, and elements in the standard library's nodes. Prints the offsets of the bases.
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>

#define KERNEL extern "C" __attribute__((noinline))
enum { N = 100 };

struct Base {
    long refs = 0, spare = 0;
};
struct Tail {
    int last = 0;
};
struct Interface {
    virtual void act()
    {
    }
};
struct Left : virtual Base, virtual Interface {
    int left = 0;
};
struct Right : virtual Tail, virtual Base, virtual Interface {
    char right = 0;
};
struct Diamond : Left, Right {
    short own = 0;
};
Diamond diamonds[N];

template <class T> static long load(const T &field)
{
    return *(const volatile T *)&field;
}

KERNEL long kernel_bases(Diamond *all)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += load(all[i].refs) + load(all[i].last) + load(all[i].right) + load(all[i].own);
    return sum;
}

#define ELEMENT(Name)                                                                              \
    struct Name {                                                                                  \
        long id;                                                                                   \
        char note[112];                                                                            \
        long price;                                                                                \
        long cold[16];                                                                             \
        int count;                                                                                 \
    }
ELEMENT(Listed);
ELEMENT(Mapped);
ELEMENT(Hashed);
ELEMENT(Shared);

template <class T> static long cost(const T &element)
{
    return load(element.price) * load(element.count);
}

KERNEL long kernel_nodes(std::list<Listed> &list, std::map<int, Mapped> &map,
                         std::unordered_map<int, Hashed> &table, std::shared_ptr<Shared> *pointers)
{
    long sum = 0;
    for (auto &element : list)
        sum += cost(element);
    for (auto &entry : map)
        sum += cost(entry.second);
    for (auto &entry : table)
        sum += cost(entry.second);
    for (int i = 0; i < N; i++)
        sum += cost(*pointers[i]);
    return sum;
}

int main()
{
    std::list<Listed> list(N); // list
    std::map<int, Mapped> map;
    std::unordered_map<int, Hashed> table;
    std::shared_ptr<Shared> pointers[N];
    for (int i = 0; i < N; i++) {
        map[i].id = i;
        table[i].id = i;
        pointers[i] = std::make_shared<Shared>();
    }
    const char *start = (char *)diamonds;
    std::printf("[%td, %td]\n", (char *)&diamonds->refs - start, (char *)&diamonds->last - start);
    return kernel_bases(diamonds) + kernel_nodes(list, map, table, pointers);
}
