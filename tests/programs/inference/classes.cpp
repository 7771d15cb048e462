// The ways of C++ to receive a block, and frames that have landing pads.
#include <memory>
#include <vector>

#include "witness.h"

namespace geo
{
struct Shape {
    virtual long area() const = 0;
    long id;
};

struct Square : Shape {
    long area() const override
    {
        return side * side;
    }
    long side = 2;
};
} // namespace geo

struct Particle {
    double x, y;
};

struct Grid {
    APART Grid()
    {
        escape(&width);
    }
    APART void fill()
    {
        witness_block("cells", "struct Particle", 1);
        cells = new Particle;
    }
    long width;
    Particle *cells;
};

APART void fail()
{
    throw 1;
}

APART void landing_pad()
{
    Particle particle;
    escape(&particle);
    try {
        fail();
    } catch (int) {
        SLOT(particle);
    }
}

APART void blocks()
{
    witness_block("shape", "struct geo::Square", 1);
    geo::Shape *shape = new geo::Square;
    escape(shape);
    witness_block("-", "struct Grid", 1);
    escape(new Grid);
    Grid grid;
    grid.fill();
    witness_block("-|particles", "struct Particle", 0);
    std::vector<Particle> particles(many(3, 0, 0, 0, 0, 0));
    escape(particles.data());
    witness_block("-|owner", "struct Particle", 0);
    auto owner = std::make_unique<Particle>();
    escape(owner.get());
    escape(shape);
}

int main()
{
    landing_pad();
    blocks();
}
