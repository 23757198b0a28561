/* Graph: a matching graph, with a pool of decoders so that any number of threads can use it. */
#include "native.h"

#include <stdlib.h>
#include <string.h>
#include <structmember.h>

static void workspace_destroy(struct workspace *workspace)
{
    farspan_decoder_destroy(workspace->decoder);
    free(workspace->bits);
    free(workspace->events);
    free(workspace);
}

farspan_status workspace_take(graph_object *graph, struct workspace **workspace)
{
    struct workspace *taken = graph->idle;
    if (taken) {
        graph->idle = taken->next;
        *workspace = taken;
        return FARSPAN_OK;
    }
    if (!(taken = calloc(1, sizeof *taken)))
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for a decoder");
    farspan_status status = farspan_decoder_create(graph->graph, NULL, &taken->decoder);
    if (status == FARSPAN_OK)
        *workspace = taken;
    else
        workspace_destroy(taken);
    return status;
}

void workspace_return(graph_object *graph, struct workspace *workspace, farspan_status status)
{
    if (workspace && status != FARSPAN_OK) {
        workspace_destroy(workspace);
    } else if (workspace) {
        workspace->next = graph->idle;
        graph->idle = workspace;
    }
}

static void graph_dealloc(PyObject *object)
{
    graph_object *self = (graph_object *)object;
    for (struct workspace *next; self->idle; self->idle = next) {
        next = self->idle->next;
        workspace_destroy(self->idle);
    }
    farspan_gap_finder_destroy(self->finder);
    farspan_graph_destroy(self->graph);
    free(self->counted);
    free_object(object);
}

/* Takes over `graph`. */
static graph_object *wrap(farspan_graph *graph)
{
    graph_object *self = (graph_object *)PyType_GenericAlloc(graph_type, 0);
    if (!self) {
        farspan_graph_destroy(graph);
        return NULL;
    }
    self->graph = graph;
    self->info = *farspan_graph_describe(graph);
    self->least_width = self->info.detectors;
    return self;
}

PyObject *graph_from_model(PyObject *module, PyObject *args)
{
    (void)module;
    model_object *model;
    int correlations, open_ended;
    if (!PyArg_ParseTuple(args, "O!pp", model_type, &model, &correlations, &open_ended))
        return NULL;
    farspan_graph_options options = {.correlations = correlations, .open_ended = open_ended};
    farspan_graph *graph = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    farspan_status status = farspan_graph_create(model->model, &options, &graph);
    PyEval_RestoreThread(thread);
    return status == FARSPAN_OK ? (PyObject *)wrap(graph) : raise_status(status);
}

static farspan_status import_edges(const Py_buffer *records, const Py_buffer *faults, farspan_edge *edges, size_t count)
{
    const uint64_t *next_fault = faults->buf;
    size_t faults_left = (size_t)faults->len / sizeof *next_fault;
    for (size_t k = 0; k < count; k++) {
        struct edge_record record = ((const struct edge_record *)records->buf)[k];
        if ((uint64_t)record.fault_count > faults_left)
            return farspan_fail(FARSPAN_ERR_ARG, "edge %zu has more fault ids than were given", k);
        edges[k] = (farspan_edge){(uint64_t)record.first, (uint64_t)record.second, record.weight,
                                  .observable_count = (size_t)record.fault_count, .observables = next_fault};
        next_fault += record.fault_count;
        faults_left -= (size_t)record.fault_count;
    }
    return FARSPAN_OK;
}

static farspan_status build_from_edges(farspan_edge_list list, const Py_buffer *records, const Py_buffer *faults,
                                       farspan_graph **graph)
{
    list.count = (size_t)records->len / sizeof(struct edge_record);
    farspan_edge *edges = malloc((list.count + 1) * sizeof *edges);
    if (!edges)
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for %zu edges", list.count);
    list.edges = edges;
    farspan_status status = import_edges(records, faults, edges, list.count);
    if (status == FARSPAN_OK)
        status = farspan_graph_from_edges(&list, graph);
    free(edges);
    return status;
}

static farspan_status mark_boundary(graph_object *self, const Py_buffer *boundary)
{
    size_t count = (size_t)boundary->len / sizeof(uint64_t), bytes = (self->info.detectors + 7) / 8;
    if (count == 0)
        return FARSPAN_OK;
    if (!(self->counted = malloc(bytes + 1)))
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory to mark the boundary nodes");
    memset(self->counted, 0xff, bytes);
    for (size_t k = 0; k < count; k++) {
        uint64_t node = ((const uint64_t *)boundary->buf)[k];
        if (node >= self->info.detectors)
            return farspan_fail(FARSPAN_ERR_ARG, "boundary node %zu is not in the graph", (size_t)node);
        self->counted[node / 8] &= (uint8_t) ~(1U << node % 8);
    }
    self->least_width -= count;
    return FARSPAN_OK;
}

PyObject *graph_from_edges(PyObject *module, PyObject *args)
{
    (void)module;
    Py_ssize_t nodes, observables;
    Py_buffer records, faults, boundary;
    if (!PyArg_ParseTuple(args, "nny*y*y*", &nodes, &observables, &records, &faults, &boundary))
        return NULL;
    farspan_edge_list list = {.detectors = (uint64_t)nodes, .observables = (uint64_t)observables};
    farspan_graph *graph = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    farspan_status status = build_from_edges(list, &records, &faults, &graph);
    PyEval_RestoreThread(thread);
    graph_object *self = status == FARSPAN_OK ? wrap(graph) : NULL;
    if (self && (status = mark_boundary(self, &boundary)) != FARSPAN_OK)
        Py_CLEAR(self);
    PyBuffer_Release(&records);
    PyBuffer_Release(&faults);
    PyBuffer_Release(&boundary);
    return self ? &self->head : raise_status(status);
}

static PyMethodDef methods[] = {
    {"decode_one", FAST_METHOD(graph_decode_one), METH_FASTCALL, NULL},
    {"decode", graph_decode, METH_VARARGS, NULL},
    {"gaps", graph_gaps, METH_VARARGS, NULL},
    {"solve", graph_solve, METH_VARARGS, NULL},
    {0},
};

_Static_assert(sizeof(unsigned long long) == sizeof(uint64_t), "counts are read as unsigned long long");
#define INFO_MEMBER(name, type)                                                                                        \
    {                                                                                                                  \
#name, type, offsetof(graph_object, info.name), READONLY, NULL                                                 \
    }

static PyMemberDef members[] = {
    INFO_MEMBER(detectors, T_ULONGLONG),
    INFO_MEMBER(observables, T_ULONGLONG),
    INFO_MEMBER(edges, T_ULONGLONG),
    INFO_MEMBER(dropped_hyperedges, T_ULONGLONG),
    INFO_MEMBER(clashing_edges, T_ULONGLONG),
    INFO_MEMBER(scale, T_DOUBLE),
    {0},
};

static PyType_Slot slots[] = {
    FUNCTION_SLOT(Py_tp_dealloc, graph_dealloc),
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

PyType_Spec graph_spec = {"farspan._native.Graph", sizeof(graph_object), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
