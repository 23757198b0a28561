/* Flattens the plan's tree of zones into segments and slots. A zone with repeated zones inside it becomes either one
 * segment with a long period, or many segments that share slots, whichever is much the smaller. */
#include <stdlib.h>
#include <string.h>

#include "match/graph/build.h"

#define SMALL_GRAPH (1 << 16) /* Up to this many positions, a graph is one segment. */
#define SHORT_EMPTY 256       /* Up to this many, an empty zone is written out. */
#define SEGMENT_COST 64       /* In slots: the memory, and the solver's time to find its way. */
#define SPARE_SLOTS (1 << 26)

struct flattener {
    struct fsp_build *build;
    FSP_VEC(struct fsp_segment) segments;
    FSP_VEC(uint32_t) node_of_slot;
    bool extensible; /* The last segment is written out, and the next zone may join it. */
    uint32_t empty_base;
};

struct cost {
    double slots, segments;
};

enum form { WRITTEN_OUT, ONE_SEGMENT, MANY_SEGMENTS };

static uint32_t long_period(const struct fsp_zone *zone)
{
    return zone->period >= FSP_MIN_PERIOD ? zone->period
                                          : (FSP_MIN_PERIOD + zone->period - 1) / zone->period * zone->period;
}

static double total(struct cost cost)
{
    return cost.slots + SEGMENT_COST * cost.segments;
}

static enum form choose_form(const struct fsp_build *build, const struct fsp_zone *zone, struct cost *cost)
{
    bool root = zone == &build->plan.zones.data[build->plan.root];
    *cost = (struct cost){zone->count, 1};
    if (zone->child_count == 0 || (root && zone->count <= SMALL_GRAPH))
        return WRITTEN_OUT;
    if (!root && zone != build->elastic && zone->count <= (zone->empty ? SHORT_EMPTY : 2 * FSP_MIN_PERIOD))
        return WRITTEN_OUT;
    *cost = (struct cost){zone->empty ? 0 : long_period(zone), 1};
    if (!root && (zone == build->elastic || zone->period <= SMALL_GRAPH))
        return ONE_SEGMENT;

    struct cost many = {0, 0};
    uint32_t periods = zone->count / zone->period;
    for (uint32_t c = 0; c < zone->child_count; c++) {
        struct cost part;
        choose_form(build, &build->plan.zones.data[zone->first_child + c], &part);
        many.slots += part.slots;
        many.segments += part.segments * periods;
    }
    if (!root && total(many) >= total(*cost))
        return ONE_SEGMENT;
    *cost = many;
    return MANY_SEGMENTS;
}

/* Appends the slots of the first `count` positions of `zone`, a whole number of periods. There is room. */
static void write_slots(struct flattener *flat, const struct fsp_zone *zone, uint32_t count)
{
    uint32_t *slots = FSP_VEC_FROM(flat->node_of_slot, flat->node_of_slot.count);
    size_t end = flat->node_of_slot.count + count;
    for (uint32_t c = 0; c < zone->child_count; c++) {
        const struct fsp_zone *child = &flat->build->plan.zones.data[zone->first_child + c];
        write_slots(flat, child, child->count);
    }
    for (uint32_t i = zone->child_count ? zone->period : 0; i < count; i++)
        slots[i] = zone->child_count ? slots[i - zone->period] : zone->first_site + i;
    flat->node_of_slot.count = end;
}

static farspan_status add_written(struct flattener *flat, const struct fsp_zone *zone)
{
    if (!flat->extensible)
        FSP_TRY(
            FSP_VEC_PUSH(flat->segments, (struct fsp_segment){zone->first, 0, 0, (uint32_t)flat->node_of_slot.count}));
    flat->extensible = true;
    struct fsp_segment *segment = &flat->segments.data[flat->segments.count - 1];
    segment->count += zone->count;
    segment->period = segment->count ? segment->count : 1;
    FSP_TRY(FSP_VEC_RESERVE(flat->node_of_slot, (size_t)zone->count + 1));
    write_slots(flat, zone, zone->count);
    return FARSPAN_OK;
}

static farspan_status add_periodic(struct flattener *flat, const struct fsp_zone *zone)
{
    struct fsp_segment segment = {zone->first, zone->count, long_period(zone), (uint32_t)flat->node_of_slot.count};
    if (zone->empty && flat->empty_base != FSP_NONE) {
        segment.base = flat->empty_base;
    } else {
        FSP_TRY(FSP_VEC_RESERVE(flat->node_of_slot, segment.period));
        write_slots(flat, zone, segment.period);
    }
    if (zone->empty)
        flat->empty_base = segment.base;
    if (zone == flat->build->elastic)
        flat->build->graph->store->elastic_segment = (uint32_t)flat->segments.count;
    flat->extensible = false;
    return FSP_VEC_PUSH(flat->segments, segment);
}

static farspan_status add_zone(struct flattener *flat, const struct fsp_zone *zone)
{
    struct cost cost;
    enum form form = choose_form(flat->build, zone, &cost);
    if (form != MANY_SEGMENTS)
        return form == WRITTEN_OUT ? add_written(flat, zone) : add_periodic(flat, zone);
    if (total(cost) > SPARE_SLOTS + 256.0 * flat->build->nodes)
        return fsp_plan_too_large(flat->build->model);

    size_t first = flat->segments.count;
    flat->extensible = false;
    for (uint32_t c = 0; c < zone->child_count; c++)
        FSP_TRY(add_zone(flat, &flat->build->plan.zones.data[zone->first_child + c]));
    flat->extensible = false;
    size_t count = flat->segments.count - first, copies = count * (zone->count / zone->period - 1);
    for (size_t s = first; s < first + copies; s++) {
        struct fsp_segment copy = flat->segments.data[s];
        copy.first += zone->period;
        FSP_TRY(FSP_VEC_PUSH(flat->segments, copy));
    }
    return FARSPAN_OK;
}

static size_t count_flagged(const struct flattener *flat, unsigned flag)
{
    size_t count = 0;
    for (size_t slot = 0; slot < flat->node_of_slot.count; slot++)
        count += (flat->build->flags[flat->node_of_slot.data[slot]] & flag) != 0;
    return count;
}

/* Makes a bit for each slot, set where `flag` is as `wanted`. Makes nothing if no slot has the flag. */
static farspan_status store_bits(const struct flattener *flat, enum fsp_array array, unsigned flag, unsigned wanted)
{
    if (count_flagged(flat, flag) == 0)
        return FARSPAN_OK;
    uint8_t *bits;
    FSP_TRY(fsp_graph_allocate(flat->build->graph, array, &bits, (flat->node_of_slot.count + 7) / 8 + 64));
    for (size_t slot = 0; slot < flat->node_of_slot.count; slot++)
        if ((flat->build->flags[flat->node_of_slot.data[slot]] & flag) == wanted)
            bits[slot / 8] |= (uint8_t)(1U << slot % 8);
    return FARSPAN_OK;
}

static farspan_status flatten(struct flattener *flat)
{
    const struct fsp_build *build = flat->build;
    farspan_graph *graph = build->graph;
    if (graph->detector_of)
        FSP_TRY(add_written(flat, &(struct fsp_zone){.count = graph->positions}));
    else
        FSP_TRY(add_zone(flat, &build->plan.zones.data[build->plan.root]));

    struct fsp_segment *segments;
    FSP_TRY(FSP_GRAPH_ALLOCATE(graph, SEGMENTS, segments, flat->segments.count));
    memcpy(segments, flat->segments.data, flat->segments.count * sizeof *segments);
    graph->segment_count = (uint32_t)flat->segments.count;

    uint32_t *row_of_slot, *round_slots;
    FSP_TRY(FSP_GRAPH_ALLOCATE(graph, ROW_OF_SLOT, row_of_slot, flat->node_of_slot.count));
    FSP_TRY(FSP_GRAPH_ALLOCATE(graph, ROUND_SLOTS, round_slots, count_flagged(flat, FSP_NODE_CUT)));
    for (uint32_t slot = 0; slot < flat->node_of_slot.count; slot++) {
        row_of_slot[slot] = build->row_of_node[flat->node_of_slot.data[slot]];
        if (build->flags[flat->node_of_slot.data[slot]] & FSP_NODE_CUT)
            *round_slots++ = slot;
    }
    FSP_TRY(store_bits(flat, FSP_ARRAY_FLIP, FSP_NODE_FLIP, FSP_NODE_FLIP));
    return store_bits(flat, FSP_ARRAY_LIVE, FSP_NODE_DEAD, 0);
}

farspan_status fsp_build_layout(struct fsp_build *build)
{
    struct flattener flat = {.build = build, .empty_base = FSP_NONE};
    farspan_status status = flatten(&flat);
    free(flat.segments.data);
    free(flat.node_of_slot.data);
    return status;
}
