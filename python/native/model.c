/* Model: a parsed detector error model, and its edges as arrays. */
#include "native.h"

#include <string.h>

static PyObject *model_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    const char *text, *name;
    Py_ssize_t len;
    if (!PyArg_ParseTuple(args, "y#y", &text, &len, &name))
        return NULL;
    model_object *self = (model_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    farspan_status status = farspan_model_parse(text, (size_t)len, name, &self->model);
    PyEval_RestoreThread(thread);
    if (status == FARSPAN_OK)
        return &self->head;
    Py_DECREF(&self->head);
    return raise_status(status);
}

static void model_dealloc(PyObject *self)
{
    farspan_model_destroy(((model_object *)self)->model);
    free_object(self);
}

static PyObject *export_edges(const farspan_edge_list *list)
{
    size_t fault_count = 0;
    for (size_t k = 0; k < list->count; k++)
        fault_count += list->edges[k].observable_count;
    PyObject *records = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(list->count * sizeof(struct edge_record)));
    PyObject *faults = records ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(fault_count * sizeof(uint64_t))) : NULL;
    if (!faults) {
        Py_XDECREF(records);
        return NULL;
    }
    char *next_record = PyBytes_AsString(records), *next_fault = PyBytes_AsString(faults);
    for (const farspan_edge *edge = list->edges; edge < list->edges + list->count; edge++) {
        struct edge_record record = {(int64_t)edge->first, (int64_t)edge->second, edge->weight, edge->probability,
                                     (int64_t)edge->observable_count};
        next_record = mempcpy(next_record, &record, sizeof record);
        if (edge->observable_count > 0)
            next_fault = mempcpy(next_fault, edge->observables, edge->observable_count * sizeof(uint64_t));
    }
    return Py_BuildValue("NN", records, faults);
}

static PyObject *model_edges(PyObject *self, PyObject *unused)
{
    (void)unused;
    farspan_edge_list *list = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    farspan_status status = farspan_model_edges(((model_object *)self)->model, &list);
    PyEval_RestoreThread(thread);
    PyObject *arrays = status == FARSPAN_OK ? export_edges(list) : raise_status(status);
    farspan_edge_list_destroy(list);
    return arrays;
}

static PyMethodDef methods[] = {{"edges", model_edges, METH_NOARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    FUNCTION_SLOT(Py_tp_new, model_new),
    FUNCTION_SLOT(Py_tp_dealloc, model_dealloc),
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec model_spec = {"farspan._native.Model", sizeof(model_object), 0, Py_TPFLAGS_DEFAULT, slots};
