/* Graph's methods that turn shots into predictions, weights and gaps. */
#include "solve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static farspan_status check_room(const Py_buffer *output, size_t bytes)
{
    if ((size_t)output->len != bytes)
        return farspan_fail(FARSPAN_ERR_ARG, "an output has %zd bytes, not %zu", output->len, bytes);
    return FARSPAN_OK;
}

static farspan_status decode_alone(graph_object *graph, struct shots *shots, const farspan_batch *batch)
{
    struct workspace *workspace = NULL;
    farspan_status status = workspace_take(graph, &workspace);
    if (status != FARSPAN_OK)
        return status;
    shots_release_gil(shots);
    status = farspan_decoder_decode(workspace->decoder, batch);
    shots_acquire_gil(shots);
    workspace_return(graph, workspace, status);
    return status;
}

static farspan_status decode_together(graph_object *graph, struct shots *shots, farspan_executor *executor,
                                      const farspan_batch *batch)
{
    farspan_decoder *decoder = NULL;
    shots_release_gil(shots);
    farspan_status status =
        farspan_decoder_create(graph->graph, &(farspan_decoder_options){.executor = executor}, &decoder);
    if (status == FARSPAN_OK)
        status = farspan_decoder_decode(decoder, batch);
    farspan_decoder_destroy(decoder);
    shots_acquire_gil(shots);
    return status;
}

static PyObject *decode_into(graph_object *graph, struct shots *shots, PyObject *output, bool weighted)
{
    Py_buffer prediction;
    if (PyObject_GetBuffer(output, &prediction, PyBUF_WRITABLE) != 0)
        return NULL;
    int64_t weight = 0;
    bool unmatched = false;
    farspan_batch batch = shots_batch(shots);
    batch.predictions = prediction.buf;
    batch.weights = weighted ? &weight : NULL;
    batch.unmatched = &unmatched;
    farspan_status status = check_room(&prediction, graph->info.observables);
    if (status == FARSPAN_OK && (status = decode_alone(graph, shots, &batch)) == FARSPAN_OK)
        unpack_in_place(prediction.buf, 1, graph->info.observables);
    PyBuffer_Release(&prediction);
    if (status != FARSPAN_OK)
        return raise_status(status);
    return unmatched ? Py_NewRef(Py_None) : PyFloat_FromDouble((double)weight / graph->info.scale);
}

PyObject *graph_decode_one(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
    graph_object *graph = (graph_object *)self;
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "decode_one takes 3 arguments, not %zd", count);
    int weighted = PyObject_IsTrue(args[2]);
    struct shots shots;
    if (weighted < 0)
        return NULL;
    /* To NumPy a `bytes` is text, in which "0" would be an event. */
    if (PyBytes_Check(args[0]) || !shots_open(&shots, args[0], 1, false)) {
        PyErr_Clear();
        return Py_NewRef(Py_None);
    }
    shots_fit_graph(&shots, graph);
    bool fits = shots.width >= graph->least_width && shots.width <= graph->info.detectors;
    PyObject *weight = fits ? decode_into(graph, &shots, args[1], weighted) : Py_NewRef(Py_None);
    shots_close(&shots);
    return weight;
}

/* Turns integer weights into real ones where they stand. */
static void divide_by_scale(void *weights, size_t count, double scale, bool gaps)
{
    for (char *at = weights; count-- > 0; at += sizeof(double)) {
        int64_t integer;
        memcpy(&integer, at, sizeof integer);
        double real = (double)integer / scale;
        if (gaps && (integer == FARSPAN_GAP_INFINITE || integer == FARSPAN_GAP_UNMATCHED))
            real = integer == FARSPAN_GAP_INFINITE ? INFINITY : NAN;
        memcpy(at, &real, sizeof real);
    }
}

struct request {
    int threads, packed_predictions;
    Py_buffer predictions, weights; /* `weights` is empty if they are not wanted. */
    Py_buffer reweights, starts;    /* `starts` is empty if there are none. */
};

/* Threads last for one call. So none is left to keep a process alive, or to be missing after fork(). */
static farspan_status dispatch(graph_object *graph, struct shots *shots, const struct request *request,
                               const farspan_batch *batch)
{
    if (request->threads == 1 && request->starts.len == 0)
        return decode_alone(graph, shots, batch);
    farspan_executor *executor = NULL;
    farspan_status status = farspan_executor_create_pool(request->threads, &executor);
    if (status == FARSPAN_OK && request->starts.len == 0)
        status = decode_together(graph, shots, executor, batch);
    else if (status == FARSPAN_OK)
        status = decode_reweighted(graph, shots, executor, batch, &request->reweights, &request->starts);
    farspan_executor_destroy(executor);
    return status;
}

static PyObject *serve(graph_object *graph, struct shots *shots, const struct request *request)
{
    size_t count = shots->count, observables = graph->info.observables;
    shots_fit_graph(shots, graph);
    farspan_batch batch = shots_batch(shots);
    batch.predictions = request->predictions.buf;
    batch.weights = request->weights.len > 0 ? request->weights.buf : NULL;
    if (!(batch.unmatched = malloc(count + 1)))
        return PyErr_NoMemory();
    farspan_status status =
        check_room(&request->predictions, count * (request->packed_predictions ? (observables + 7) / 8 : observables));
    if (status == FARSPAN_OK && batch.weights)
        status = check_room(&request->weights, count * sizeof(double));
    if (status == FARSPAN_OK)
        status = dispatch(graph, shots, request, &batch);

    PyObject *unmatched = NULL;
    if (status == FARSPAN_OK) {
        unpack_in_place(batch.predictions, request->packed_predictions ? 0 : count, observables);
        divide_by_scale(batch.weights, batch.weights ? count : 0, graph->info.scale, false);
        unmatched = memchr(batch.unmatched, true, count)
                        ? PyBytes_FromStringAndSize((const char *)batch.unmatched, (Py_ssize_t)count)
                        : Py_NewRef(Py_None);
    }
    free(batch.unmatched);
    return unmatched ? unmatched : raise_status(status);
}

PyObject *graph_decode(PyObject *self, PyObject *args)
{
    PyObject *array, *unmatched = NULL;
    int packed;
    struct request request;
    if (!PyArg_ParseTuple(args, "Opw*pw*y*y*i", &array, &packed, &request.predictions, &request.packed_predictions,
                          &request.weights, &request.reweights, &request.starts, &request.threads))
        return NULL;
    struct shots shots;
    if (shots_open(&shots, array, 2, packed)) {
        unmatched = serve((graph_object *)self, &shots, &request);
        shots_close(&shots);
    }
    PyBuffer_Release(&request.predictions);
    PyBuffer_Release(&request.weights);
    PyBuffer_Release(&request.reweights);
    PyBuffer_Release(&request.starts);
    return unmatched;
}

static farspan_status ready_finder(graph_object *graph)
{
    if (graph->finder)
        return FARSPAN_OK;
    farspan_gap_finder *finder = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    farspan_status status = farspan_gap_finder_create(graph->graph, &finder);
    PyEval_RestoreThread(thread);
    if (graph->finder) /* Another thread was faster. */
        farspan_gap_finder_destroy(finder);
    else
        graph->finder = finder;
    return status;
}

static farspan_status measure_gaps(graph_object *graph, struct shots *shots, const Py_buffer *gaps, int threads)
{
    farspan_executor *executor = NULL;
    farspan_status status = check_room(gaps, shots->count * sizeof(double));
    if (status || (status = ready_finder(graph)) || (status = farspan_executor_create_pool(threads, &executor)))
        return status;
    shots_fit_graph(shots, graph);
    farspan_batch batch = shots_batch(shots);
    const farspan_gap_finder *finder = graph->finder;
    shots_release_gil(shots);
    if ((status = farspan_gap_finder_measure(finder, executor, &batch, gaps->buf)) == FARSPAN_OK)
        divide_by_scale(gaps->buf, shots->count, graph->info.scale, true);
    farspan_executor_destroy(executor);
    shots_acquire_gil(shots);
    return status;
}

PyObject *graph_gaps(PyObject *self, PyObject *args)
{
    PyObject *array, *result = NULL;
    int packed, threads;
    Py_buffer gaps;
    if (!PyArg_ParseTuple(args, "Opw*i", &array, &packed, &gaps, &threads))
        return NULL;
    struct shots shots;
    if (shots_open(&shots, array, 2, packed)) {
        farspan_status status = measure_gaps((graph_object *)self, &shots, &gaps, threads);
        result = status == FARSPAN_OK ? Py_NewRef(Py_None) : raise_status(status);
        shots_close(&shots);
    }
    PyBuffer_Release(&gaps);
    return result;
}
