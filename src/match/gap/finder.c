/* Finds a graph's components and how the observables split their boundaries, and builds the graphs of each split. */
#include "match/gap/finder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "match/graph/graph.h"
#include "match/support/bits.h"

#define UNSEEN UINT32_MAX
/* The hub is the root of a tree of weightless edges, since a node costs the square of its degree. */
#define HUB_FAN 8

struct lane {
    uint32_t far; /* A position. The node's own for its boundary edge. */
    int32_t weight;
    uint32_t mask, detail;
};

struct survey {
    const farspan_graph *graph;
    farspan_gap_finder *finder;
    uint64_t size;             /* Detectors and edges of the splits so far. */
    FSP_ARRAY(uint32_t) index; /* By position: the node's number in its component, or UNSEEN. */

    /* Of the component in hand. */
    struct fsp_gap_component component;
    FSP_ARRAY(uint32_t) positions; /* In breadth-first order. */
    size_t boundary_edges;
    FSP_ARRAY(uint32_t) words;      /* Word w, observables 64 w to 64 w + 63, is here if an edge flips one of them. */
    FSP_ARRAY(uint8_t) word_listed; /* By word. */
    FSP_ARRAY(uint64_t) potentials; /* By node: what any path from node 0 flips, in the word in hand. */
    FSP_ARRAY(uint64_t) crossings;  /* By boundary edge: what a path from the first boundary edge to it flips. */
    FSP_ARRAY(uint8_t) sides;       /* For each split so far, the side of each boundary edge. */
    FSP_ARRAY(farspan_edge) edges;
};

static uint32_t degree_of(const farspan_graph *graph, uint32_t position)
{
    return graph->rows[fsp_graph_row(graph, position)].degree;
}

static struct lane lane_of(const farspan_graph *graph, uint32_t position, uint32_t k)
{
    uint32_t row = fsp_graph_row(graph, position);
    const struct fsp_block *block = fsp_graph_block(graph, row, k);
    return (struct lane){position + (uint32_t)block->delta[k % FSP_LANES], block->weight[k % FSP_LANES],
                         graph->rows[row].masks + k, graph->rows[row].details + k};
}

static uint64_t flips_in_word(const farspan_graph *graph, struct lane lane, uint32_t word)
{
    if (word == 0)
        return graph->masks[lane.mask];
    const struct fsp_detail *detail = &graph->details[lane.detail];
    uint64_t flips = 0;
    for (uint32_t k = 0; k < detail->observable_count; k++) {
        uint32_t observable = graph->observable_lists[detail->observables + k];
        flips |= (uint64_t)(observable / 64 == word) << observable % 64;
    }
    return flips;
}

static void list_word(struct survey *survey, uint32_t word)
{
    if (!survey->word_listed.at[word])
        *FSP_PUSH(survey->words) = word;
    survey->word_listed.at[word] = true;
}

static void list_words(struct survey *survey, struct lane lane)
{
    const farspan_graph *graph = survey->graph;
    if (graph->masks[lane.mask])
        list_word(survey, 0);
    const struct fsp_detail *detail = graph->info.observables > 64 ? &graph->details[lane.detail] : NULL;
    for (uint32_t k = 0; detail && k < detail->observable_count; k++)
        list_word(survey, graph->observable_lists[detail->observables + k] / 64);
}

static void add_member(struct survey *survey, uint32_t position)
{
    const farspan_graph *graph = survey->graph;
    survey->index.at[position] = survey->component.count++;
    *FSP_PUSH(survey->positions) = position;
    *FSP_PUSH(survey->finder->members) =
        (struct fsp_gap_member){(uint32_t)fsp_graph_detector(graph, position),
                                graph->flip && fsp_bit(graph->flip, fsp_graph_slot(graph, position))};
}

static void explore(struct survey *survey, uint32_t root)
{
    while (survey->words.count > 0)
        survey->word_listed.at[survey->words.at[--survey->words.count]] = false;
    survey->positions.count = survey->sides.count = survey->boundary_edges = 0;
    survey->component = (struct fsp_gap_component){(uint32_t)survey->finder->members.count, 0};
    add_member(survey, root);
    for (size_t node = 0; node < survey->positions.count; node++) {
        uint32_t position = survey->positions.at[node];
        for (uint32_t k = 0, degree = degree_of(survey->graph, position); k < degree; k++) {
            struct lane lane = lane_of(survey->graph, position, k);
            list_words(survey, lane);
            survey->boundary_edges += lane.far == position;
            if (survey->index.at[lane.far] == UNSEEN)
                add_member(survey, lane.far);
        }
    }
}

static _Noreturn void refuse_cycle(const farspan_graph *graph, uint32_t a, uint32_t b, uint64_t observable)
{
    fsp_raise(farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                           "the model has no complementary gap: a cycle through the edge D%" PRIu64 " D%" PRIu64
                           " flips L%" PRIu64 " and avoids the boundary, so no matching can force that observable",
                           fsp_graph_detector(graph, a), fsp_graph_detector(graph, b), observable));
}

/* Fills in `crossings`. It meets the nodes in the order that explore() did. */
static void push_to_boundary(struct survey *survey, uint32_t word)
{
    survey->potentials.count = survey->crossings.count = 0;
    *FSP_PUSH(survey->potentials) = 0;
    for (size_t node = 0; node < survey->positions.count; node++) {
        uint32_t position = survey->positions.at[node];
        for (uint32_t k = 0, degree = degree_of(survey->graph, position); k < degree; k++) {
            struct lane lane = lane_of(survey->graph, position, k);
            uint64_t flips = survey->potentials.at[node] ^ flips_in_word(survey->graph, lane, word);
            uint32_t far = survey->index.at[lane.far];
            if (far == node)
                *FSP_PUSH(survey->crossings) = flips;
            else if (far == survey->potentials.count)
                *FSP_PUSH(survey->potentials) = flips;
            else if ((flips ^= survey->potentials.at[far]))
                refuse_cycle(survey->graph, position, lane.far, 64 * (uint64_t)word + (uint64_t)__builtin_ctzll(flips));
        }
    }
    for (size_t k = survey->crossings.count; k-- > 0;)
        survey->crossings.at[k] ^= survey->crossings.at[0];
}

/* Half of each integer weight is a whole real weight, which a graph made from edges doubles again. */
static void list_edges(struct survey *survey, const uint8_t *sides)
{
    static const uint64_t parity = 0;
    survey->edges.count = 0;
    for (uint32_t node = 0; node < survey->component.count; node++) {
        uint32_t position = survey->positions.at[node];
        for (uint32_t k = 0, degree = degree_of(survey->graph, position); k < degree; k++) {
            struct lane lane = lane_of(survey->graph, position, k);
            uint32_t far = survey->index.at[lane.far];
            if (far >= node)
                *FSP_PUSH(survey->edges) = (farspan_edge){.first = node,
                                                          .second = far == node ? FARSPAN_BOUNDARY : far,
                                                          .weight = lane.weight / 2.0,
                                                          .observable_count = far == node ? *sides++ : 0,
                                                          .observables = &parity};
        }
    }
}

/* Moves the edges of the side from the boundary to the hub's tree, which is laid out as a heap. */
static void attach_hub(struct survey *survey)
{
    uint64_t hub = survey->component.count, ends = 0;
    for (size_t k = 0; k < survey->edges.count; k++)
        ends += survey->edges.at[k].observable_count;
    uint64_t inner = FSP_MAX((ends + HUB_FAN - 3) / (HUB_FAN - 1), 1), place = inner;
    for (size_t k = 0; k < survey->edges.count; k++) {
        farspan_edge *edge = &survey->edges.at[k];
        if (edge->observable_count > 0)
            edge->second = hub + (place++ - 1) / HUB_FAN;
        edge->observable_count = 0;
    }
    for (place = 1; place < inner; place++)
        *FSP_PUSH(survey->edges) = (farspan_edge){.first = hub + place, .second = hub + (place - 1) / HUB_FAN};
}

static void check_size(uint64_t size)
{
    if (size > FARSPAN_MAX_GAP_SIZE)
        fsp_raise(farspan_fail(FARSPAN_ERR_LIMIT,
                               "the complementary gap needs %" PRIu64 " unrolled detectors and edges or more, and the "
                               "limit is %" PRIu64,
                               size, FARSPAN_MAX_GAP_SIZE));
}

static void build_graph(const struct survey *survey, farspan_graph **graph)
{
    farspan_edge_list list = {
        .detectors = survey->component.count, .count = survey->edges.count, .edges = survey->edges.at};
    fsp_check(farspan_graph_from_edges(&list, graph));
}

/* Adds the split that bit `bit` of the crossings makes, unless another observable has made the same. */
static void add_split(struct survey *survey, int bit)
{
    size_t count = survey->boundary_edges;
    FSP_RESERVE(survey->sides, survey->sides.count + count);
    uint8_t *sides = survey->sides.at + survey->sides.count;
    for (size_t k = 0; k < count; k++)
        sides[k] = survey->crossings.at[k] >> bit & 1;
    for (const uint8_t *earlier = survey->sides.at; earlier < sides; earlier += count)
        if (memcmp(earlier, sides, count) == 0)
            return;
    survey->sides.count += count;

    list_edges(survey, sides);
    check_size(survey->size += survey->component.count + survey->edges.count);
    struct fsp_gap_split *split = FSP_PUSH(survey->finder->splits);
    *split = (struct fsp_gap_split){.component = survey->component};
    build_graph(survey, &split->free);
    attach_hub(survey);
    build_graph(survey, &split->forced);
}

static void split_component(struct survey *survey)
{
    if (survey->boundary_edges == 0)
        *FSP_PUSH(survey->finder->closed) = survey->component;
    for (size_t w = 0; w < survey->words.count; w++) {
        push_to_boundary(survey, survey->words.at[w]);
        uint64_t splitting = 0;
        for (size_t k = 0; k < survey->crossings.count; k++)
            splitting |= survey->crossings.at[k];
        for (; splitting; splitting &= splitting - 1)
            add_split(survey, __builtin_ctzll(splitting));
    }
}

static void survey_graph(void *context)
{
    struct survey *survey = context;
    const farspan_graph *graph = survey->graph;
    check_size(graph->info.detectors + graph->info.edges);
    size_t words = graph->info.observables / 64 + 1;
    FSP_RESERVE(survey->word_listed, words);
    memset(survey->word_listed.at, 0, words);
    for (uint32_t position = 0; position < graph->positions; position++)
        *FSP_PUSH(survey->index) = UNSEEN;
    for (uint32_t root = 0; root < graph->positions; root++)
        if (survey->index.at[root] == UNSEEN) {
            explore(survey, root);
            split_component(survey);
        }
}

farspan_status farspan_gap_finder_create(const farspan_graph *graph, farspan_gap_finder **finder)
{
    if (!graph || !finder)
        return farspan_fail(FARSPAN_ERR_ARG, "gap finder: %s is NULL", graph ? "the output" : "the graph");
    if (graph->correlated)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "correlated matching has no complementary gap: its weights "
                                                     "depend on the first pass's solution");
    if (graph->observable_loop)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "the model has no complementary gap: an edge from a detector to itself flips an "
                            "observable and avoids the boundary, so no matching can force that observable");
    struct survey survey = {.graph = graph, .finder = calloc(1, sizeof *survey.finder)};
    if (!survey.finder)
        return farspan_fail(FARSPAN_ERR_NOMEM, "gap finder: out of memory");
    survey.finder->shot_bytes = ((size_t)graph->positions + 7) / 8;
    farspan_status status = fsp_guard(survey_graph, &survey);
    void *arrays[] = {survey.index.at,      survey.positions.at, survey.words.at, survey.word_listed.at,
                      survey.potentials.at, survey.crossings.at, survey.sides.at, survey.edges.at};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
    if (status == FARSPAN_OK)
        *finder = survey.finder;
    else
        farspan_gap_finder_destroy(survey.finder);
    return status;
}

void farspan_gap_finder_destroy(farspan_gap_finder *finder)
{
    if (!finder)
        return;
    for (size_t k = 0; k < finder->splits.count; k++) {
        farspan_graph_destroy(finder->splits.at[k].free);
        farspan_graph_destroy(finder->splits.at[k].forced);
    }
    free(finder->splits.at);
    free(finder->closed.at);
    free(finder->members.at);
    free(finder);
}
