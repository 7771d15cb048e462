/* C++'s kinds of member. Links with classes_other.cpp. */
#include "classes.h"
#include "layout.h"

#define BASE(type, base, size)                                                                     \
    PLACE("(base)", #base, (char *)static_cast<base *>((type *)room) - room, size)
#define VPTR PLACE("(artificial)", "", 0, sizeof(void *))

alignas(16) static char room[256];

struct Empty {
};

struct Padded {
    Padded()
    {
    }
    long first;
    char second;
} padded;

struct Plain {
    int plain;
};

struct Reuser : Empty, Padded, Plain {
    static int instances;
    static const int limit = 3;
    char own;
} reuser;
int Reuser::instances;

struct Sharing : virtual Plain {
    char own;
} sharing;

struct Overlaid {
    int number;
    [[no_unique_address]] Empty nothing;
    Empty something;
} overlaid;

/* As in std::tuple, a base can be empty though it has a member. */
struct Hollow {
    [[no_unique_address]] Empty nothing;
};

struct Tuple : Plain, Hollow {
} tuple;

struct Importer : Remote {
    Unseen unseen;
    int own;
} importer;

namespace geo
{
template <typename T, unsigned long N> class Shape
{
  public:
    virtual ~Shape()
    {
    }
    struct Corner {
        T x;
    };
    Corner corners[N];
    T &(Plain::*method)(int);
    int Plain::*field;
    decltype(nullptr) null;
};
using Square = Shape<unsigned short, 4>;
Square square;

struct Twice {
    int geo;
} twice;
} // namespace geo

namespace art
{
struct Twice {
    long art;
} twice;
} // namespace art

namespace
{
struct Private {
    char mine;
};
} // namespace

int main()
{
    TYPE(Reuser);
    BASE(Reuser, Padded, offsetof(Reuser, plain));
    BASE(Reuser, Plain, sizeof(Plain));
    FIELD(Reuser, own, "char");
    TYPE(Sharing);
    VPTR;
    FIELD(Sharing, own, "char");
    PLACE("(base)", "Plain", (char *)static_cast<Plain *>(&sharing) - (char *)&sharing,
          sizeof(Plain));
    TYPE(Overlaid);
    FIELD(Overlaid, number, "int");
    FIELD(Overlaid, something, "Empty");
    TYPE(Tuple);
    BASE(Tuple, Plain, sizeof(Plain));
    TYPE(Importer);
    BASE(Importer, Remote, sizeof(Remote));
    FIELD(Importer, unseen, "Unseen");
    FIELD(Importer, own, "int");
    TYPE(Remote);
    VPTR;
    FIELD(Remote, far, "long");
    TYPE(geo::Square);
    VPTR;
    FIELD(geo::Square, corners, "geo::Shape<unsigned short, 4>::Corner[4]");
    FIELD(geo::Square, method, "unsigned short &(Plain::*)(int)");
    FIELD(geo::Square, field, "int Plain::*");
    FIELD(geo::Square, null, "decltype(nullptr)");
    TYPE(Private);
    FIELD(Private, mine, "char");
    return 0;
}
