/* Divides the detectors into rounds: by a coordinate if one is usable, and else by the graph's structure. Any division
 * is correct, so everything here is judgement about speed. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "match/graph/build.h"
#include "match/support/sort.h"

#define AXES 8                   /* Only the first so many coordinates are candidates for time. */
#define MAX_RENUMBERED (1 << 26) /* Detectors, when the caller names an axis. */
#define SPARE_STEPS (1 << 24)    /* Coordinates that take longer to look up are left unused. */

/* How a coordinate behaves along the detector numbers. Counts are of the unrolled model. */
struct trend {
    uint64_t known, rises, falls;
    double highest;
    bool started;
};

/* A detector and the key that gives its round. */
struct keyed {
    double key;
    uint32_t detector;
};

struct rounder {
    struct fsp_build *build;
    uint32_t positions;
    size_t first_axis, axes;
    struct trend trends[AXES];
    uint8_t *rises; /* By site, a bit for each axis. */
    uint64_t busy;  /* Detectors that have an edge. */
    uint64_t steps;
    struct keyed *order;
    uint32_t *round_of; /* By detector, for `order`. */
};

/* Whether `a` is above `b` by more than the rounding in sums of shifts. */
static bool above(double a, double b)
{
    return a - b > 1e-12 * fmax(fabs(b), 1);
}

/* Returns how many of the axes in question the detector has. */
static size_t locate(struct rounder *rounder, uint32_t detector, double *coordinates)
{
    if (rounder->steps > SPARE_STEPS + 16 * (uint64_t)rounder->build->plan.sites && !rounder->build->options.use_axis)
        return 0;
    size_t count = fsp_model_locate(rounder->build->model, detector, rounder->first_axis, rounder->axes, coordinates,
                                    &rounder->steps);
    count = count > rounder->first_axis ? count - rounder->first_axis : 0;
    return count < rounder->axes ? count : rounder->axes;
}

static void follow_leaf(struct rounder *rounder, const struct fsp_leaf *leaf)
{
    double coordinates[AXES];
    /* Periods may have passed since the last leaf. */
    size_t known = leaf->first > 0 ? locate(rounder, leaf->first - 1, coordinates) : 0;
    for (size_t k = 0; k < known; k++) {
        struct trend *trend = &rounder->trends[k];
        trend->highest = trend->started ? fmax(trend->highest, coordinates[k]) : coordinates[k];
        trend->started = true;
    }
    const uint32_t *site_starts = rounder->build->merged.site_starts;
    for (uint32_t i = 0, site = leaf->first_site; i < leaf->count; i++, site++) {
        rounder->busy += site_starts[site + 1] > site_starts[site] ? leaf->copies : 0;
        known = locate(rounder, leaf->first + i, coordinates);
        for (size_t k = 0; k < known; k++) {
            struct trend *trend = &rounder->trends[k];
            trend->known += leaf->copies;
            if (trend->started && above(coordinates[k], trend->highest)) {
                trend->rises += leaf->copies;
                rounder->rises[site] |= (uint8_t)(1U << k);
            } else if (trend->started) {
                trend->falls += above(trend->highest, coordinates[k]) ? leaf->copies : 0;
                continue;
            }
            trend->highest = coordinates[k];
            trend->started = true;
        }
    }
}

/* Keeps the numbering, and starts a round wherever the coordinate passes all its earlier values. */
static farspan_status cut_at_rises(struct rounder *rounder, size_t k)
{
    struct fsp_build *build = rounder->build;
    for (uint32_t site = 0; site < build->nodes; site++)
        build->flags[site] = rounder->rises[site] >> k & 1 ? FSP_NODE_CUT : 0;
    build->graph->info.axis = (int)(rounder->first_axis + k);
    return FARSPAN_OK;
}

static int compare_keyed(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    return a->key != b->key ? FSP_COMPARE(a->key, b->key) : FSP_COMPARE(a->detector, b->detector);
}

static farspan_status allocate_order(struct rounder *rounder)
{
    if (rounder->order)
        return FARSPAN_OK;
    FSP_TRY(FSP_ALLOCATE(rounder->order, rounder->positions));
    return FSP_ALLOCATE(rounder->round_of, rounder->positions);
}

/* Sorts `order`, fills `round_of`, and returns the number of rounds. */
static uint32_t rank_order(struct rounder *rounder)
{
    struct keyed *order = rounder->order;
    fsp_sort_items(order, rounder->positions, sizeof *order, compare_keyed);
    uint32_t round = 0;
    for (uint32_t i = 0; i < rounder->positions; i++) {
        round += i > 0 && above(order[i].key, order[i - 1].key);
        rounder->round_of[order[i].detector] = round;
    }
    return round + 1;
}

/* A detector without the coordinate takes that of the one before it, or of the first that has it. */
static farspan_status order_by_axis(struct rounder *rounder, size_t k, uint32_t *rounds)
{
    FSP_TRY(allocate_order(rounder));
    rounder->steps = 0;
    double key = 0, coordinates[AXES];
    bool started = false;
    for (uint32_t detector = 0; detector < rounder->positions; detector++) {
        if (locate(rounder, detector, coordinates) > k && isfinite(coordinates[k])) {
            key = coordinates[k];
            for (uint32_t earlier = 0; !started && earlier < detector; earlier++)
                rounder->order[earlier].key = key;
            started = true;
        }
        rounder->order[detector] = (struct keyed){key, detector};
    }
    *rounds = rank_order(rounder);
    return FARSPAN_OK;
}

/* Whether edges mostly join nearby rounds of `order`, as they do not for a tag or a random coordinate. */
static bool is_local(const struct rounder *rounder, uint32_t rounds)
{
    const struct fsp_build *build = rounder->build;
    double crossed = 0, edges = 0;
    for (uint32_t detector = 0; detector < rounder->positions; detector++) {
        const uint32_t *starts = &build->merged.site_starts[fsp_plan_site(&build->plan, detector)];
        for (uint32_t place = starts[0]; place < starts[1]; place++) {
            int32_t delta = fsp_merged_half(&build->merged, place)->delta;
            if (delta > 0) {
                crossed += fabs((double)rounder->round_of[detector + (uint32_t)delta] - rounder->round_of[detector]);
                edges++;
            }
        }
    }
    return rounds > 1 && crossed <= edges * fmax(1.25, rounds / 8.0);
}

static farspan_status renumber(struct rounder *rounder, int axis)
{
    struct fsp_build *build = rounder->build;
    uint32_t *position_of, *detector_of;
    free(build->flags);
    build->flags = NULL;
    build->nodes = rounder->positions;
    FSP_TRY(FSP_ALLOCATE(build->flags, build->nodes));
    FSP_TRY(FSP_GRAPH_ALLOCATE(build->graph, POSITION_OF, position_of, (size_t)build->nodes));
    FSP_TRY(FSP_GRAPH_ALLOCATE(build->graph, DETECTOR_OF, detector_of, (size_t)build->nodes));
    for (uint32_t position = 0; position < build->nodes; position++) {
        uint32_t detector = rounder->order[position].detector;
        detector_of[position] = detector;
        position_of[detector] = position;
        if (position > 0 && rounder->round_of[detector] != rounder->round_of[detector_of[position - 1]])
            build->flags[position] = FSP_NODE_CUT;
    }
    build->graph->info.axis = axis;
    return FARSPAN_OK;
}

/* Renumbering unrolls the graph, so it is for graphs that folding did not shrink much. */
static bool may_renumber(const struct rounder *rounder)
{
    const struct fsp_build *build = rounder->build;
    return !build->options.open_ended && rounder->positions <= MAX_RENUMBERED &&
           rounder->positions <= 4 * (uint64_t)build->plan.sites + (1 << 16);
}

/* Searches breadth first from `start`, appending to `order` from `*end` on. Keys count layers from `layer`. */
static void add_layers(struct rounder *rounder, uint32_t start, uint32_t stamp, double layer, uint32_t *end)
{
    const struct fsp_build *build = rounder->build;
    uint32_t next = *end;
    rounder->order[(*end)++] = (struct keyed){layer, start};
    rounder->round_of[start] = stamp;
    for (; next < *end; next++) {
        struct keyed from = rounder->order[next];
        const uint32_t *starts = &build->merged.site_starts[fsp_plan_site(&build->plan, from.detector)];
        for (uint32_t place = starts[0]; place < starts[1]; place++) {
            const struct fsp_half *half = fsp_merged_half(&build->merged, place);
            uint32_t to = from.detector + (uint32_t)half->delta;
            if (fsp_half_joins(half) && rounder->round_of[to] != stamp) {
                rounder->round_of[to] = stamp;
                rounder->order[(*end)++] = (struct keyed){from.key + 1, to};
            }
        }
    }
}

/* Layers each component from one of its far ends, and puts the components one after another. */
static farspan_status order_by_layers(struct rounder *rounder, uint32_t *rounds)
{
    FSP_TRY(allocate_order(rounder));
    memset(rounder->round_of, 0, rounder->positions * sizeof *rounder->round_of);
    uint32_t done = 0;
    for (uint32_t detector = 0; detector < rounder->positions; detector++) {
        if (rounder->round_of[detector] != 0)
            continue;
        uint32_t end = done;
        add_layers(rounder, detector, 1, 0, &end);
        double layer = done > 0 ? rounder->order[done - 1].key + (end - done > 1) : 0;
        add_layers(rounder, rounder->order[end - 1].detector, 2, layer, &done);
    }
    *rounds = rank_order(rounder);
    return FARSPAN_OK;
}

/* Counts the detectors whose farthest edge goes forward, and by no more than `width`. */
static uint64_t count_within(const struct rounder *rounder, const uint32_t *farthest, uint32_t width)
{
    const struct fsp_plan *plan = &rounder->build->plan;
    uint64_t count = 0;
    for (const struct fsp_leaf *leaf = plan->leaves.data; leaf != FSP_VEC_FROM(plan->leaves, plan->leaves.count);
         leaf++)
        for (uint32_t site = leaf->first_site; site < leaf->first_site + leaf->count; site++)
            count += farthest[site] > 0 && farthest[site] <= width ? leaf->copies : 0;
    return count;
}

/* The reach of nine detectors in ten, so that a few long edges do not count. 0 if no edge joins two detectors. */
static farspan_status usual_reach(const struct rounder *rounder, uint32_t *reach)
{
    const struct fsp_merged *merged = &rounder->build->merged;
    uint32_t *farthest, high = 0;
    FSP_TRY(FSP_ALLOCATE(farthest, rounder->build->plan.sites));
    for (uint32_t place = 0; place < merged->site_starts[rounder->build->plan.sites]; place++) {
        const struct fsp_half *half = fsp_merged_half(merged, place);
        if (half->delta > (int32_t)farthest[half->site])
            farthest[half->site] = (uint32_t)half->delta;
        high = farthest[half->site] > high ? farthest[half->site] : high;
    }
    uint64_t all = count_within(rounder, farthest, high);
    for (uint32_t low = 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (10 * count_within(rounder, farthest, middle) >= 9 * all)
            high = middle;
        else
            low = middle + 1;
    }
    free(farthest);
    *reach = high;
    return FARSPAN_OK;
}

static farspan_status cut_by_structure(struct rounder *rounder)
{
    uint32_t width;
    FSP_TRY(usual_reach(rounder, &width));
    uint64_t sparseness = rounder->busy ? rounder->positions / rounder->busy : rounder->positions;
    if (width > 1 && rounder->positions / width < 8 && may_renumber(rounder)) {
        uint32_t layers;
        FSP_TRY(order_by_layers(rounder, &layers));
        if (layers > 2 * (rounder->positions / width) + 1)
            return renumber(rounder, -1);
    }
    width = width > sparseness ? width : (uint32_t)sparseness;
    rounder->build->graph->store->round_width = width ? width : 1;
    rounder->build->graph->info.axis = -1;
    return FARSPAN_OK;
}

static farspan_status cut_along_given_axis(struct rounder *rounder)
{
    const struct fsp_build *build = rounder->build;
    const char *name = build->model->name.data;
    if (rounder->trends[0].falls == 0)
        return cut_at_rises(rounder, 0);
    if (build->options.open_ended)
        return farspan_fail(FARSPAN_ERR_ARG,
                            "%s: an open-ended graph cannot be cut along axis %" PRIu32
                            ", which does not ascend with the detector numbers",
                            name, build->options.axis);
    if (rounder->positions > MAX_RENUMBERED)
        return farspan_fail(FARSPAN_ERR_LIMIT,
                            "%s: cutting along axis %" PRIu32 " unrolls the model, and its %" PRIu32
                            " detectors are past the limit of %d for that",
                            name, build->options.axis, rounder->positions, MAX_RENUMBERED);
    uint32_t rounds;
    FSP_TRY(order_by_axis(rounder, 0, &rounds));
    return renumber(rounder, (int)build->options.axis);
}

/* How likely axis `k` is to be time, or 0 if it is unusable. Being advanced by shift_detectors counts most, then
 * ascending with the detector numbers, in many steps. Failing both, time is the third of four or more, or the last. */
static uint64_t merit(const struct rounder *rounder, size_t k)
{
    const farspan_model *model = rounder->build->model;
    const struct fsp_repeat *whole = &model->blocks.data[0];
    const struct trend *trend = &rounder->trends[k];
    if (trend->rises + trend->falls == 0 || 2 * trend->known < rounder->busy)
        return 0;
    uint64_t shifted = k < whole->step_dimensions && model->coordinates.data[whole->step + k] > 0;
    uint64_t custom = k == 2 ? AXES + 1 : k + 1;
    return shifted << 40 | (trend->falls == 0 ? trend->rises << 4 : 0) | custom;
}

static farspan_status choose_cuts(struct rounder *rounder)
{
    for (unsigned used = 0;;) {
        size_t best = 0;
        uint64_t best_merit = 0;
        for (size_t k = 0; k < rounder->axes; k++) {
            if (!(used >> k & 1) && merit(rounder, k) > best_merit) {
                best = k;
                best_merit = merit(rounder, k);
            }
        }
        if (best_merit == 0)
            return cut_by_structure(rounder);
        used |= 1U << best;
        if (rounder->trends[best].falls == 0)
            return cut_at_rises(rounder, best);
        if (may_renumber(rounder)) {
            uint32_t rounds;
            FSP_TRY(order_by_axis(rounder, best, &rounds));
            if (is_local(rounder, rounds))
                return renumber(rounder, (int)best);
        } else if (best_merit >> 40 && rounder->trends[best].rises > 0) {
            return cut_at_rises(rounder, best);
        }
    }
}

static farspan_status find_rounds(struct rounder *rounder)
{
    struct fsp_build *build = rounder->build;
    const farspan_model *model = build->model;
    const farspan_graph_options *options = &build->options;
    if (options->use_axis && model->dimensions == 0)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: there is no axis %" PRIu32 ": the detectors have no coordinates",
                            model->name.data, options->axis);
    if (options->use_axis && options->axis >= model->dimensions)
        return farspan_fail(FARSPAN_ERR_ARG, "%s: there is no axis %" PRIu32 ": the detectors have axes 0 to %" PRIu32,
                            model->name.data, options->axis, model->dimensions - 1);
    rounder->first_axis = options->use_axis ? options->axis : 0;
    rounder->axes = options->use_axis ? 1 : model->dimensions < AXES ? model->dimensions : AXES;
    build->nodes = build->plan.sites;
    FSP_TRY(FSP_ALLOCATE(build->flags, build->nodes));
    FSP_TRY(FSP_ALLOCATE(rounder->rises, build->nodes));
    for (size_t l = 0; l < build->plan.leaves.count; l++)
        follow_leaf(rounder, &build->plan.leaves.data[l]);
    return options->use_axis ? cut_along_given_axis(rounder) : choose_cuts(rounder);
}

farspan_status fsp_build_rounds(struct fsp_build *build)
{
    struct rounder rounder = {.build = build, .positions = build->graph->positions};
    farspan_status status = find_rounds(&rounder);
    free(rounder.rises);
    free(rounder.order);
    free(rounder.round_of);
    return status;
}
