#include "layout.h"

#include "match/graph/graph.h"

#include <math.h>
#include <stdlib.h>

#define COORDINATES 8 /* Later ones are not looked at. */
#define PLOT_WIDTH 900.0
#define MAX_PLOT_HEIGHT 700.0
#define MIN_CELL 16.0
#define MAX_CELL 150.0
#define SPREAD_ROW 64.0
#define SPREAD 0.6 /* The share of a row that its detectors are spread over. */

struct range {
    double least, most;
};

/* A missing or infinite coordinate counts as 0. */
static void read_coordinates(const farspan_model *model, uint64_t detector, double coordinates[COORDINATES])
{
    size_t count = farspan_model_coordinates(model, detector, COORDINATES, coordinates);
    for (size_t k = 0; k < COORDINATES; k++)
        if (k >= count || !(fabs(coordinates[k]) < 1e300))
            coordinates[k] = 0;
}

/* Finds up to two coordinates that vary and are not the round's, and returns their number. */
static size_t find_axes(const farspan_model *model, const farspan_graph *graph, size_t axes[2], struct range ranges[2])
{
    struct range all[COORDINATES];
    for (size_t k = 0; k < COORDINATES; k++)
        all[k] = (struct range){INFINITY, -INFINITY};
    for (uint64_t detector = 0; detector < graph->info.detectors; detector++) {
        double coordinates[COORDINATES];
        read_coordinates(model, detector, coordinates);
        for (size_t k = 0; k < COORDINATES; k++)
            all[k] = (struct range){fmin(all[k].least, coordinates[k]), fmax(all[k].most, coordinates[k])};
    }
    size_t found = 0;
    for (size_t k = 0; k < COORDINATES && found < 2; k++) {
        if ((int)k != graph->info.axis && all[k].least < all[k].most) {
            axes[found] = k;
            ranges[found++] = all[k];
        }
    }
    return found;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Replaces each point's y with its rank among the different ones, and returns their number. 0 if memory is short. */
static size_t number_rows(struct point *points, size_t count)
{
    double *values = calloc(count + 1, sizeof *values);
    if (!values)
        return 0;
    for (size_t i = 0; i < count; i++)
        values[i] = points[i].y;
    qsort(values, count, sizeof *values, compare_doubles);
    size_t rows = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[rows - 1])
            values[rows++] = values[i];
    for (size_t i = 0; i < count; i++)
        points[i].y = (double)((double *)bsearch(&points[i].y, values, rows, sizeof *values, compare_doubles) - values);
    free(values);
    return rows;
}

farspan_status layout_make(const farspan_model *model, const farspan_graph *graph, struct layout *layout)
{
    struct point *points = layout->points = calloc((size_t)graph->positions + 1, sizeof *points);
    size_t axes[2];
    struct range ranges[2];
    size_t axis_count = find_axes(model, graph, axes, ranges);
    for (uint64_t round = 0; points && round < graph->info.rounds; round++) {
        uint32_t first = fsp_graph_round_start(graph, round), end = fsp_graph_round_start(graph, round + 1);
        for (uint32_t position = first; position < end; position++) {
            double coordinates[COORDINATES];
            read_coordinates(model, fsp_graph_detector(graph, position), coordinates);
            points[position] = (struct point){(double)round, axis_count > 0 ? coordinates[axes[0]] : position - first};
        }
    }
    size_t rows = points ? number_rows(points, graph->positions) : 0;
    if (rows == 0)
        return farspan_fail(FARSPAN_ERR_NOMEM, "draw: no memory to lay out %u detectors", graph->positions);

    double rounds = fmax((double)graph->info.rounds, 1), height = (double)rows + 2;
    layout->cell.x = fmin(fmax(PLOT_WIDTH / rounds, MIN_CELL), MAX_CELL);
    layout->cell.y = fmin(axis_count > 1 ? SPREAD_ROW : layout->cell.x, MAX_PLOT_HEIGHT / height);
    layout->size = (struct point){rounds * layout->cell.x, height * layout->cell.y};
    for (uint32_t position = 0; position < graph->positions; position++) {
        struct point *point = &points[position];
        if (axis_count > 1) {
            double coordinates[COORDINATES];
            read_coordinates(model, fsp_graph_detector(graph, position), coordinates);
            point->y += SPREAD * ((coordinates[axes[1]] - ranges[1].least) / (ranges[1].most - ranges[1].least) - 0.5);
        }
        *point = (struct point){(point->x + 0.5) * layout->cell.x, (point->y + 1.5) * layout->cell.y};
    }
    return FARSPAN_OK;
}

struct point layout_boundary(const struct layout *layout, struct point point)
{
    return (struct point){point.x, point.y + (2 * point.y < layout->size.y ? -1 : 1) * layout->cell.y};
}
