/* Stream: a farspan_stream. The package lets one thread at a time call it. */
#include "shots.h"

#include <stdlib.h>
#include <structmember.h>

typedef struct {
    PyObject head;
    graph_object *graph;
    farspan_stream *stream;
    Py_ssize_t pushed; /* Counted here, because Ctrl-C can come between a call and the line of Python after it. */
} stream_object;

static PyObject *stream_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    PyObject *graph;
    int weighted;
    if (!PyArg_ParseTuple(args, "O!p", graph_type, &graph, &weighted))
        return NULL;
    stream_object *self = (stream_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->graph = (graph_object *)Py_NewRef(graph);
    farspan_status status =
        farspan_stream_create(self->graph->graph, &(farspan_stream_options){.weight = weighted}, &self->stream);
    if (status == FARSPAN_OK)
        return &self->head;
    Py_DECREF(&self->head);
    return raise_status(status);
}

static void stream_dealloc(PyObject *object)
{
    stream_object *self = (stream_object *)object;
    farspan_stream_destroy(self->stream);
    Py_DECREF(&self->graph->head);
    free_object(object);
}

static farspan_status push_shot(farspan_stream *stream, struct shots *shots)
{
    uint8_t *bits = malloc(shots->stride + 1);
    if (!bits)
        return farspan_fail(FARSPAN_ERR_NOMEM, "no memory for %zu detectors", shots->detectors);
    shots_release_gil(shots);
    farspan_status status = shots_read(shots, 0, shots->stride, bits);
    if (status == FARSPAN_OK)
        status = farspan_stream_push(stream, bits, shots->detectors);
    shots_acquire_gil(shots);
    free(bits);
    return status;
}

static PyObject *stream_push(PyObject *self, PyObject *args)
{
    PyObject *array;
    int packed;
    Py_ssize_t detectors;
    struct shots shots;
    if (!PyArg_ParseTuple(args, "Opn", &array, &packed, &detectors) || !shots_open(&shots, array, 1, packed))
        return NULL;
    shots_fit_detectors(&shots, detectors > 0 ? (size_t)detectors : 0);
    farspan_status status = push_shot(((stream_object *)self)->stream, &shots);
    if (status == FARSPAN_OK)
        ((stream_object *)self)->pushed += (Py_ssize_t)shots.detectors;
    shots_close(&shots);
    return status == FARSPAN_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyObject *stream_finish(PyObject *object, PyObject *unused)
{
    (void)unused;
    stream_object *self = (stream_object *)object;
    farspan_stream_result result;
    PyThreadState *thread = PyEval_SaveThread();
    farspan_status status = farspan_stream_finish(self->stream, &result);
    PyEval_RestoreThread(thread);
    if (status != FARSPAN_OK)
        return raise_status(status);
    self->pushed = 0;
    if (!result.matched)
        return Py_NewRef(Py_None);
    return Py_BuildValue("y#d", result.prediction, (Py_ssize_t)(self->graph->info.observables + 7) / 8,
                         (double)result.weight / result.scale);
}

static PyMethodDef methods[] = {
    {"push", stream_push, METH_VARARGS, NULL},
    {"finish", stream_finish, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {{"pushed", T_PYSSIZET, offsetof(stream_object, pushed), READONLY, NULL}, {0}};

static PyType_Slot slots[] = {
    FUNCTION_SLOT(Py_tp_new, stream_new),
    FUNCTION_SLOT(Py_tp_dealloc, stream_dealloc),
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

PyType_Spec stream_spec = {"farspan._native.Stream", sizeof(stream_object), 0, Py_TPFLAGS_DEFAULT, slots};
