/* Checks that no solution is lighter.
 *
 * Any solution contains disjoint paths that join each event to another or to the boundary, and an odd set of events
 * has a path that leaves it. So if every path is at least as long as the duals of the regions that hold just one of
 * its ends, every solution weighs at least the sum of the duals. */
#include "match/verify/checks.h"
#include "match/verify/search.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_DUAL_SUM (INT64_MAX / 4) /* Keeps sums of two radii, and distances up to them, in range. */
#define THE_BOUNDARY (SIZE_MAX - 1)  /* In place of an event's index. */
#define NO_PARTNER SIZE_MAX

struct region_facts {
    int64_t radius; /* The sum of the duals of this region and those around it. */
    size_t partner; /* Of an event. */
    bool odd;
};

struct proof {
    const farspan_graph *graph;
    const farspan_solution *solution;
    struct fsp_keyed_list events; /* Positions, each with its index in the solution. */
    struct region_facts *facts;
    int64_t dual_sum;
};

static struct fsp_node_name name_event(const struct proof *proof, size_t event)
{
    return fsp_name_detector(event == THE_BOUNDARY ? FARSPAN_BOUNDARY : proof->solution->events[event]);
}

/* The index of the event at `position`, THE_BOUNDARY, or NO_PARTNER if there is nothing there. */
static size_t event_at(const struct proof *proof, uint32_t position)
{
    if (position == FSP_VERIFY_BOUNDARY)
        return THE_BOUNDARY;
    const struct fsp_keyed *found = fsp_keyed_find(&proof->events, position);
    return found ? (size_t)found->value : NO_PARTNER;
}

static size_t event_of_detector(const struct proof *proof, uint64_t detector)
{
    if (detector >= proof->graph->info.detectors)
        return detector == FARSPAN_BOUNDARY ? THE_BOUNDARY : NO_PARTNER;
    return event_at(proof, fsp_graph_position(proof->graph, detector));
}

static int64_t radius_of(const struct proof *proof, size_t event)
{
    return event == THE_BOUNDARY ? 0 : proof->facts[event].radius;
}

/* The sum of the duals of the regions that hold just one of two events. */
static int64_t duals_between(const struct proof *proof, size_t first, size_t second)
{
    if (second == THE_BOUNDARY)
        return radius_of(proof, first);
    const farspan_region *regions = proof->solution->regions;
    size_t a = first, b = second;
    while (a != b) { /* Parents have higher indices, and FARSPAN_NO_REGION has the highest. */
        if (a < b)
            a = regions[a].parent;
        else
            b = regions[b].parent;
    }
    int64_t shared = a == FARSPAN_NO_REGION ? 0 : proof->facts[a].radius;
    return radius_of(proof, first) + radius_of(proof, second) - 2 * shared;
}

static farspan_status check_regions(struct proof *proof)
{
    const farspan_solution *solution = proof->solution;
    for (size_t k = 0; k < solution->region_count; k++) {
        farspan_region region = solution->regions[k];
        if (region.dual < 0 || region.dual > MAX_DUAL_SUM - proof->dual_sum)
            return farspan_fail(FARSPAN_ERR_VERIFY, "verify: region %zu has the impossible dual %" PRId64, k,
                                region.dual);
        proof->dual_sum += region.dual;
        if (k >= solution->event_count && !proof->facts[k].odd)
            return farspan_fail(FARSPAN_ERR_VERIFY, "verify: region %zu holds an even number of events", k);
        if (region.parent == FARSPAN_NO_REGION)
            continue;
        if (region.parent <= k || region.parent < solution->event_count || region.parent >= solution->region_count)
            return farspan_fail(FARSPAN_ERR_VERIFY, "verify: the parent of region %zu is %zu, not a later blossom", k,
                                region.parent);
        proof->facts[region.parent].odd ^= true;
    }
    for (size_t k = solution->region_count; k-- > 0;) {
        farspan_region region = solution->regions[k];
        int64_t outside = region.parent == FARSPAN_NO_REGION ? 0 : proof->facts[region.parent].radius;
        proof->facts[k].radius = region.dual + outside;
        proof->facts[k].partner = NO_PARTNER;
    }
    return FARSPAN_OK;
}

static farspan_status check_dual_sum(const struct proof *proof, const struct fsp_network *network)
{
    int64_t bound = proof->dual_sum;
    for (size_t i = 0; i < network->negative.count; i++)
        bound -= network->negative.items[i].value;
    if (bound != proof->solution->weight)
        return farspan_fail(FARSPAN_ERR_VERIFY, "verify: the weight is %" PRId64 ", but the duals add up to %" PRId64,
                            proof->solution->weight, bound);
    return FARSPAN_OK;
}

/* The pairs hold each event once, and leave each region with a dual once. */
static farspan_status check_pairs(struct proof *proof)
{
    const farspan_solution *solution = proof->solution;
    int64_t unspent = proof->dual_sum;
    for (size_t i = 0; i < solution->pair_count; i++) {
        farspan_pair pair = solution->pairs[i];
        size_t a = event_of_detector(proof, pair.first), b = event_of_detector(proof, pair.second);
        if (a >= THE_BOUNDARY || b == NO_PARTNER || a == b || proof->facts[a].partner != NO_PARTNER ||
            (b != THE_BOUNDARY && proof->facts[b].partner != NO_PARTNER))
            return farspan_fail(FARSPAN_ERR_VERIFY, "verify: the pair of %s and %s is not of unpaired events",
                                fsp_name_detector(pair.first).text, fsp_name_detector(pair.second).text);
        proof->facts[a].partner = b;
        if (b != THE_BOUNDARY)
            proof->facts[b].partner = a;
        if ((unspent -= duals_between(proof, a, b)) < 0)
            return farspan_fail(FARSPAN_ERR_VERIFY, "verify: more than one pair leaves a region that has a dual");
    }
    for (size_t k = 0; k < solution->event_count; k++)
        if (proof->facts[k].partner == NO_PARTNER)
            return farspan_fail(FARSPAN_ERR_VERIFY, "verify: the event at %s is in no pair", name_event(proof, k).text);
    return FARSPAN_OK;
}

/* Two events can be too close only if they are within twice the larger radius, so that event's search sees it. */
static farspan_status check_surroundings(const struct proof *proof, struct fsp_search *search, struct fsp_keyed start)
{
    size_t event = (size_t)start.value, partner = proof->facts[event].partner;
    int64_t radius = radius_of(proof, event);
    bool awaits_partner = radius_of(proof, partner) <= radius;
    farspan_status status = fsp_search_start(search, (uint32_t)start.key, 2 * radius);
    while (!status) {
        uint32_t position;
        int64_t distance;
        bool done;
        status = fsp_search_next(search, &position, &distance, &done);
        if (status || done || (distance == 2 * radius && !awaits_partner))
            break;
        size_t other = event_at(proof, position);
        if (other == NO_PARTNER || other == event || distance > radius + radius_of(proof, other))
            continue;
        int64_t duals = duals_between(proof, event, other);
        if (distance < duals)
            return farspan_fail(FARSPAN_ERR_VERIFY,
                                "verify: %s is %" PRId64 " from %s, but the duals between them add up to %" PRId64,
                                name_event(proof, event).text, distance, name_event(proof, other).text, duals);
        if (other == partner && distance == duals)
            awaits_partner = false;
    }
    if (!status && awaits_partner)
        return farspan_fail(FARSPAN_ERR_VERIFY, "verify: %s is paired with %s, which its regions do not reach",
                            name_event(proof, event).text, name_event(proof, partner).text);
    return status;
}

farspan_status fsp_verify_dual(const struct fsp_network *network, const struct fsp_keyed_list *flipped,
                               const farspan_solution *solution)
{
    if (solution->region_count < solution->event_count)
        return farspan_fail(FARSPAN_ERR_VERIFY, "verify: %zu events have only %zu regions", solution->event_count,
                            solution->region_count);
    struct proof proof = {.graph = network->graph, .solution = solution};
    proof.facts = calloc(solution->region_count + 1, sizeof *proof.facts);
    if (!proof.facts)
        return farspan_fail(FARSPAN_ERR_NOMEM, "verify: no memory for %zu regions", solution->region_count);

    farspan_status status = fsp_network_append_positions(proof.graph, solution->events, solution->event_count,
                                                         FARSPAN_ERR_VERIFY, &proof.events);
    fsp_keyed_sort(&proof.events);
    if (!status)
        status = fsp_verify_same_events(proof.graph, flipped, &proof.events, "the solution's events");
    if (!status)
        status = check_regions(&proof);
    if (!status)
        status = check_dual_sum(&proof, network);
    if (!status)
        status = check_pairs(&proof);
    struct fsp_search search = {.network = network};
    for (size_t i = 0; i < proof.events.count && !status; i++)
        status = check_surroundings(&proof, &search, proof.events.items[i]);

    fsp_search_close(&search);
    free(proof.events.items);
    free(proof.facts);
    return status;
}
