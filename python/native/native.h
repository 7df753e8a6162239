/* The parts of zonetop._native. All state is guarded by the interpreter's lock. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

/* One binary for CPython 3.10 and later. Py_RETURN_NONE must not be used: the headers of 3.12 take
 * None to be immortal whatever this says. */
#define Py_LIMITED_API 0x030a0000
#include <Python.h>

#include <stdbool.h>

#include <zonetop.h>

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* Text that the client can take: UTF-8 with no NUL, held by an exact str. */
struct name {
    PyObject *owner;
    const char *text;
};

/* Escapes what C cannot hold. The caller releases `owner`. Raises TypeError for all but a str. */
bool name_from(PyObject *object, struct name *name);

/* An instruction that begins zones or spans. */
struct place {
    struct zt_site site;
    struct zt_site span_site;
    bool nests; /* it is a `with` statement whose block is never suspended */
};

bool places_prepare(void);

/* Where a frame stands now, with its site set for the name. Valid until any Python code runs. */
struct place *places_find(PyFrameObject *frame, PyObject *name);

/* What zone("name") and span("name") return. */
bool regions_prepare(PyObject *module);
PyObject *regions_zone(PyObject *module, PyObject *subject);
PyObject *regions_span(PyObject *module, PyObject *subject);

/* A span that is begun and ended by calls. */
bool handles_prepare(PyObject *module);
PyObject *handles_begin(struct zt_site *site, const char *name);
PyObject *handles_begin_at(PyObject *module, PyObject *arguments);

/* A decorated function. */
bool wrappers_prepare(PyObject *module);
PyObject *wrappers_new(PyObject *module, PyObject *arguments);

static inline PyObject *import_from(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *value = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return value;
}

static inline PyTypeObject *type_add(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

/* The last step in deallocating an object from PyObject_New(). */
static inline void object_free(void *object)
{
    PyTypeObject *type = Py_TYPE((PyObject *)object);
    PyObject_Free(object);
    Py_DECREF(type);
}

#endif
