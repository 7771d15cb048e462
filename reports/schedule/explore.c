/* Each design is a small one that meets some target. The first targets halve the distance to the
 * fastest design, which tends to double the limiting resource. Further ones then split the widest
 * gaps that are left. */
#include "reports/schedule/explore.h"

#include "reports/profile/schema/order.h"
#include "reports/schedule/search.h"

#include <math.h>

enum { EFFORT = 2, ENOUGH_DESIGNS = 16 };

/* A design with no more than this many times the fastest one's cycles ends the halving. */
#define NEARLY_FASTEST 1.01
/* A gap whose ends have a lower ratio of cycles is not split. */
#define NARROW_GAP 1.1

/* A design stands for all targets from its own cycles up to the one for which it was found. */
typedef struct {
    Design *design;
    CycleTarget target;
} Point;

static CycleTarget cycles_of(const Design *design)
{
    return (CycleTarget){design->schedule->total, design->schedule->worst};
}

static CycleTarget between(CycleTarget fast, CycleTarget slow, double part)
{
    return (CycleTarget){
        fast.total + (uint64_t)((double)(slow.total - MIN(slow.total, fast.total)) * part),
        fast.worst + (uint64_t)((double)(slow.worst - MIN(slow.worst, fast.worst)) * part)};
}

static int by_target(gconstpointer left, gconstpointer right)
{
    return ORDER(((const Point *)left)->target.total, ((const Point *)right)->target.total);
}

static const Design *add_point(GArray *points, Design *design, CycleTarget target)
{
    g_array_append_val(points, ((Point){design, target}));
    g_array_sort(points, by_target);
    return design;
}

static Design *copy_design(const Design *design)
{
    const DesignSpace *space = design->space;
    return design_new(space,
                      g_memdup2(design->counts, (space->resources->len + 1) * sizeof(uint32_t)));
}

static int smallest_first(gconstpointer left, gconstpointer right)
{
    const Design *a = *(const Design *const *)left, *b = *(const Design *const *)right;
    return a->size != b->size
               ? ORDER(a->size, b->size)
               : ORDER_BY_TWO(a->cycles, b->cycles, a->worst_cycles, b->worst_cycles);
}

/* Returns the Pareto designs among the points, which still own them. `wanted` may be NULL. It was
 * chosen for its slowest call, and so is beaten only by a design that is as fast in that too. */
static GPtrArray *find_front(const GArray *points, const Design *wanted)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (uint32_t i = 0; i < points->len; i++)
        g_ptr_array_add(all, g_array_index(points, Point, i).design);
    g_ptr_array_sort(all, smallest_first);
    GPtrArray *front = g_ptr_array_new();
    double mean = INFINITY, worst = INFINITY;
    for (uint32_t i = 0; i < all->len; i++) {
        Design *design = all->pdata[i];
        if (design->cycles >= mean && (design != wanted || design->worst_cycles >= worst))
            continue;
        g_ptr_array_add(front, design);
        mean = MIN(mean, design->cycles);
        worst = MIN(worst, design->worst_cycles);
    }
    return front;
}

/* Returns false if there are enough designs, or no gap is left. */
static bool find_gap(const GArray *points, CycleTarget *target)
{
    g_autoptr(GPtrArray) front = find_front(points, NULL);
    double widest = NARROW_GAP;
    for (uint32_t i = 1; front->len < ENOUGH_DESIGNS && i < points->len; i++) {
        const CycleTarget fast = g_array_index(points, Point, i - 1).target;
        const CycleTarget slow = cycles_of(g_array_index(points, Point, i).design);
        const double ratio = (double)slow.total / (double)MAX(fast.total, 1);
        const CycleTarget middle = between(fast, slow, 1 / (1 + sqrt(ratio)));
        if (ratio > widest && middle.total > fast.total) {
            widest = ratio;
            *target = middle;
        }
    }
    return widest > NARROW_GAP;
}

GPtrArray *explore_designs(const Design *fastest, const Design *wanted, const uint32_t *limits)
{
    const DesignSpace *space = fastest->space;
    g_auto(Search) search = search_begin(space->graph, space->scheduler, limits, EFFORT);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    const Schedule *unlimited = list_scheduler_run(space->scheduler, limits);
    const CycleTarget least = {unlimited->total, unlimited->worst};
    add_point(points, copy_design(fastest), least);
    CycleTarget target = {UINT64_MAX, INT64_MAX};
    do {
        const Design *design =
            add_point(points, design_new(space, search_small(&search, target)), target);
        target = between(least, cycles_of(design), 0.5);
    } while ((double)target.total > NEARLY_FASTEST * (double)least.total);
    while (!search_is_spent(&search) && find_gap(points, &target))
        add_point(points, design_new(space, search_small(&search, target)), target);
    if (wanted)
        wanted = add_point(points, copy_design(wanted), cycles_of(wanted));

    GPtrArray *front = find_front(points, wanted);
    for (uint32_t i = 0; i < points->len; i++)
        if (!g_ptr_array_find(front, g_array_index(points, Point, i).design, NULL))
            design_free(g_array_index(points, Point, i).design);
    g_ptr_array_set_free_func(front, (GDestroyNotify)design_free);
    return front;
}
