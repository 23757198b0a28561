#include "solve.h"

#include <stdlib.h>
#include <string.h>

#define GRAIN 8

static farspan_status reserve_events(struct workspace *workspace, size_t count)
{
    if (count <= workspace->event_capacity)
        return FARSPAN_OK;
    uint64_t *events = realloc(workspace->events, 2 * count * sizeof *events);
    if (!events)
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for %zu detection events", count);
    workspace->events = events;
    workspace->event_capacity = 2 * count;
    return FARSPAN_OK;
}

static farspan_status solve_shot(struct workspace *workspace, struct shots *shots, size_t shot,
                                 const farspan_reweight *reweights, size_t reweight_count,
                                 const farspan_solution **solution)
{
    if (!workspace->bits && !(workspace->bits = calloc(shots->stride + sizeof(uint64_t), 1)))
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for a shot of %zu detectors", shots->detectors);
    farspan_status status = shots_read(shots, shot * shots->stride, shots->stride, workspace->bits);
    size_t count = 0;
    for (size_t base = 0; status == FARSPAN_OK && base < shots->detectors; base += 64) {
        uint64_t word;
        memcpy(&word, workspace->bits + base / 8, sizeof word);
        for (; word && (status = reserve_events(workspace, count + 1)) == FARSPAN_OK; word &= word - 1)
            workspace->events[count++] = base + (size_t)__builtin_ctzll(word);
    }
    if (status != FARSPAN_OK)
        return status;
    status = farspan_decoder_solve(workspace->decoder, workspace->events, count, reweights, reweight_count, solution);
    return status == FARSPAN_OK ? status : farspan_fail(status, "shot %zu: %s", shot, farspan_last_error());
}

struct reweighted {
    const graph_object *graph;
    const farspan_batch *batch;
    const farspan_reweight *reweights;
    const uint64_t *starts;
    struct workspace **workspaces; /* By worker. */
};

static farspan_status solve_range(void *context, size_t begin, size_t end, int worker)
{
    const struct reweighted *job = context;
    const farspan_batch *batch = job->batch;
    size_t bytes = (job->graph->info.observables + 7) / 8;
    for (size_t shot = begin; shot < end; shot++) {
        const farspan_solution *solution = NULL;
        farspan_status status =
            solve_shot(job->workspaces[worker], batch->context, shot, job->reweights + job->starts[shot],
                       job->starts[shot + 1] - job->starts[shot], &solution);
        if (status != FARSPAN_OK)
            return status;
        memcpy(batch->predictions + shot * bytes, solution->prediction, bytes);
        batch->unmatched[shot] = !solution->matched;
        if (batch->weights)
            batch->weights[shot] = solution->weight;
    }
    return FARSPAN_OK;
}

static bool starts_fit(const Py_buffer *starts, size_t shots, size_t reweights)
{
    const uint64_t *at = starts->buf;
    bool fit = (size_t)starts->len == (shots + 1) * sizeof *at && at[shots] <= reweights;
    for (size_t k = 0; fit && k < shots; k++)
        fit = at[k] <= at[k + 1];
    return fit;
}

farspan_status decode_reweighted(graph_object *graph, struct shots *shots, farspan_executor *executor,
                                 const farspan_batch *batch, const Py_buffer *reweights, const Py_buffer *starts)
{
    if (!starts_fit(starts, batch->shots, (size_t)reweights->len / sizeof(farspan_reweight)))
        return farspan_fail(FARSPAN_ERR_ARG, "the reweights are not those of %zu shots", batch->shots);
    size_t workers = (size_t)farspan_executor_workers(executor);
    struct reweighted job = {graph, batch, reweights->buf, starts->buf, calloc(workers, sizeof *job.workspaces)};
    if (!job.workspaces)
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for %zu threads", workers);
    farspan_status status = FARSPAN_OK;
    for (size_t k = 0; status == FARSPAN_OK && k < workers; k++)
        status = workspace_take(graph, &job.workspaces[k]);
    shots_release_gil(shots);
    if (status == FARSPAN_OK)
        status = farspan_executor_for(executor, batch->shots, GRAIN, solve_range, &job);
    shots_acquire_gil(shots);
    for (size_t k = 0; k < workers; k++)
        workspace_return(graph, job.workspaces[k], status);
    free(job.workspaces);
    return status;
}

static int compare_firsts(const void *left, const void *right)
{
    uint64_t a = ((const farspan_pair *)left)->first, b = ((const farspan_pair *)right)->first;
    return (a > b) - (a < b);
}

/* Each pair ascends, which puts the boundary second, and so does the list. */
static void sort_pairs(farspan_pair *pairs, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (pairs[k].first > pairs[k].second)
            pairs[k] = (farspan_pair){pairs[k].second, pairs[k].first};
    qsort(pairs, count, sizeof *pairs, compare_firsts);
}

static PyObject *export_solution(const farspan_solution *solution, bool pairs)
{
    if (!solution->matched)
        return Py_NewRef(Py_None);
    const farspan_pair *rows = pairs ? solution->pairs : solution->edges;
    size_t count = pairs ? solution->pair_count : solution->edge_count;
    PyObject *bytes = PyByteArray_FromStringAndSize((const char *)rows, (Py_ssize_t)(count * sizeof *rows));
    if (bytes && pairs && count > 0)
        sort_pairs((farspan_pair *)PyByteArray_AsString(bytes), count);
    return bytes;
}

static PyObject *solve_one(graph_object *graph, struct shots *shots, const Py_buffer *reweights, bool pairs)
{
    struct workspace *workspace = NULL;
    const farspan_solution *solution = NULL;
    farspan_status status = workspace_take(graph, &workspace);
    shots_fit_graph(shots, graph);
    shots_release_gil(shots);
    if (status == FARSPAN_OK)
        status = solve_shot(workspace, shots, 0, reweights->buf, (size_t)reweights->len / sizeof(farspan_reweight),
                            &solution);
    shots_acquire_gil(shots);
    PyObject *result = status == FARSPAN_OK ? export_solution(solution, pairs) : raise_status(status);
    workspace_return(graph, workspace, status);
    return result;
}

PyObject *graph_solve(PyObject *self, PyObject *args)
{
    PyObject *array, *result = NULL;
    Py_buffer reweights;
    int pairs;
    if (!PyArg_ParseTuple(args, "Oy*p", &array, &reweights, &pairs))
        return NULL;
    struct shots shots;
    if (shots_open(&shots, array, 1, false)) {
        result = solve_one((graph_object *)self, &shots, &reweights, pairs);
        shots_close(&shots);
    }
    PyBuffer_Release(&reweights);
    return result;
}
