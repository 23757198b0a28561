/* Seeded random models and shots for the decoder's tests. */
#ifndef FSP_MATCH_SAMPLES_TEST_H
#define FSP_MATCH_SAMPLES_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "farspan/match.h"

#define ASSERT_OK(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != FARSPAN_OK)                                                                                      \
            fail_msg("seed %u: %s", current_seed, farspan_last_error());                                               \
    } while (0)

static unsigned current_seed;
static uint64_t random_state;

static inline void seed_with(unsigned seed)
{
    current_seed = seed;
    random_state = seed;
}

static inline unsigned below(unsigned limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((random_state >> 32) * limit >> 32);
}

/* FARSPAN_TEST_EFFORT multiplies the number of cases. */
static inline unsigned cases(unsigned usual)
{
    const char *effort = getenv("FARSPAN_TEST_EFFORT");
    return effort ? usual * (unsigned)strtoul(effort, NULL, 10) : usual;
}

/* Layers of `width` detectors. Edges go along a layer and to the next few, and some may go anywhere. */
struct shape {
    unsigned width, edges_per_node, span;
    unsigned weights;                                 /* Whole weights below this, or any real ones for 0. */
    unsigned boundary, negative, far, shared_percent; /* In percent. Shared errors are split in two with ^. */
    unsigned observables;
};

static inline struct shape random_shape(unsigned widest)
{
    static const unsigned weights[] = {0, 0, 2, 3, 6}, boundaries[] = {0, 3, 10, 40};
    struct shape shape = {.width = 1 + below(widest)};
    shape.edges_per_node = below(12) ? 2 + below(3) : 12;
    shape.span = 1 + below(2);
    shape.weights = weights[below(5)];
    shape.boundary = boundaries[below(4)];
    shape.negative = below(4) ? 0 : 15;
    shape.far = below(4) ? 0 : 3;
    shape.observables = below(6) ? 1 + below(3) : 70;
    return shape;
}

static inline void write_component(FILE *text, struct shape shape, unsigned from, unsigned limit)
{
    unsigned to = below(100) < shape.far ? below(limit) : from + 1 + below(shape.span * shape.width);
    (void)fprintf(text, " D%u", from);
    if (to < limit && to != from && below(100) >= shape.boundary)
        (void)fprintf(text, " D%u", to);
    else if (shape.boundary == 0)
        (void)fprintf(text, " D%u", (from + 1) % limit);
    if (below(4) == 0)
        (void)fprintf(text, " L%u", below(shape.observables));
}

/* The errors of the first `count` detectors, which reach none from `limit` on. */
static inline void write_errors(FILE *text, struct shape shape, unsigned count, unsigned limit)
{
    for (unsigned k = 0; k < count * shape.edges_per_node; k++) {
        double weight = shape.weights ? below(shape.weights) : 0.5 + below(1000000000) / 1.5e8;
        (void)fprintf(text, "error(%.17g)", 1 / (1 + exp(below(100) < shape.negative ? -weight : weight)));
        write_component(text, shape, k / shape.edges_per_node, limit);
        if (below(100) < shape.shared_percent) {
            (void)fprintf(text, " ^");
            write_component(text, shape, k / shape.edges_per_node, limit);
        }
        (void)fprintf(text, "\n");
    }
}

static inline farspan_graph *graph_of_text(const char *text, farspan_graph_options options)
{
    farspan_model *model = NULL;
    farspan_graph *graph = NULL;
    ASSERT_OK(farspan_model_parse(text, strlen(text), "sample", &model));
    ASSERT_OK(farspan_graph_create(model, &options, &graph));
    farspan_model_destroy(model);
    return graph;
}

static inline farspan_graph *random_graph(struct shape shape, unsigned rounds, farspan_graph_options options)
{
    char *chars = NULL;
    size_t len = 0;
    FILE *text = open_memstream(&chars, &len);
    unsigned count = shape.width * rounds;
    write_errors(text, shape, count, count);
    for (unsigned k = 0; k < count; k++)
        (void)fprintf(text, "detector(%u, %u) D%u\n", k % shape.width, k / shape.width, k);
    (void)fprintf(text, "logical_observable L%u\n", shape.observables - 1);
    assert_int_equal(fclose(text), 0);
    farspan_graph *graph = graph_of_text(chars, options);
    free(chars);
    return graph;
}

/* Mostly an even number of events, which a graph with no boundary needs. The caller frees them. */
static inline uint8_t *random_shots(size_t detectors, size_t shots)
{
    size_t stride = (detectors + 7) / 8;
    uint8_t *bits = calloc(shots, stride);
    for (size_t shot = 0; shot < shots; shot++) {
        unsigned percent = 2 + below(50), count = 0;
        for (size_t k = 0; k < detectors; k++)
            if (k + 1 == detectors && below(8) ? count % 2 : below(100) < percent) {
                bits[shot * stride + k / 8] |= (uint8_t)(1U << k % 8);
                count++;
            }
    }
    return bits;
}

#define MOST_SHOTS 8
#define MOST_PREDICTION_BYTES 9

struct answers {
    uint8_t predictions[MOST_SHOTS * MOST_PREDICTION_BYTES];
    int64_t weights[MOST_SHOTS];
    bool unmatched[MOST_SHOTS];
};

static inline struct answers decode_with(const farspan_graph *graph, farspan_decoder_options options,
                                         const uint8_t *events, size_t shots)
{
    struct answers answers = {0};
    farspan_decoder *decoder = NULL;
    ASSERT_OK(farspan_decoder_create(graph, &options, &decoder));
    farspan_batch batch = {shots,           (farspan_graph_describe(graph)->detectors + 7) / 8,
                           events,          .predictions = answers.predictions,
                           answers.weights, answers.unmatched};
    ASSERT_OK(farspan_decoder_decode(decoder, &batch));
    farspan_decoder_destroy(decoder);
    return answers;
}

static inline void assert_same_weights(const struct answers *a, const struct answers *b)
{
    if (memcmp(a->weights, b->weights, sizeof a->weights) != 0 ||
        memcmp(a->unmatched, b->unmatched, sizeof a->unmatched) != 0)
        fail_msg("seed %u: the weights differ", current_seed);
}

#endif
