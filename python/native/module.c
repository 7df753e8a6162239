/* The module's functions. */
#include "native.h"

static PyObject *finish(const struct name *name)
{
    Py_DECREF(name->owner);
    return Py_NewRef(Py_None);
}

static PyObject *frame(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (!count) {
        ZT_FRAME();
        return Py_NewRef(Py_None);
    }
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "frame() takes at most 1 argument (%zd given)", count);
    struct name name;
    if (!name_from(arguments[0], &name))
        return NULL;
    ZT_FRAME_NAMED(name.text);
    return finish(&name);
}

static PyObject *plot(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "plot() takes 2 arguments (%zd given)", count);
    double value = PyFloat_AsDouble(arguments[1]);
    struct name name;
    if ((value == -1 && PyErr_Occurred()) || !name_from(arguments[0], &name))
        return NULL;
    ZT_PLOT(name.text, value);
    return finish(&name);
}

static PyObject *message(PyObject *Py_UNUSED(module), PyObject *text)
{
    struct name name;
    if (!name_from(text, &name))
        return NULL;
    zt_literal(name.text);
    return finish(&name);
}

static PyObject *clean(PyObject *Py_UNUSED(module), PyObject *text)
{
    struct name name;
    return name_from(text, &name) ? name.owner : NULL;
}

static PyMethodDef functions[] = {
    {"zone", regions_zone, METH_O,
     "zone(name, /)\n--\n\nTimes a `with` block, or as a decorator each call of a function."},
    {"span", regions_span, METH_O,
     "span(name, /)\n--\n\nAs zone(), for requests: spans may overlap, and end on any thread."},
    {"frame", METHOD(frame), METH_FASTCALL,
     "frame(name='frame', /)\n--\n\nEnds one frame and begins the next."},
    {"plot", METHOD(plot), METH_FASTCALL, "plot(name, value, /)\n--\n\nAdds a point to a plot."},
    {"message", message, METH_O, "message(text, /)\n--\n\nAdds a line to the log."},
    {"clean", clean, METH_O, NULL},
    {"wrap", wrappers_new, METH_VARARGS, NULL},
    {"begin_at", handles_begin_at, METH_VARARGS, NULL},
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "zonetop._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !(places_prepare() && regions_prepare(module) && handles_prepare(module) &&
                    wrappers_prepare(module)))
        Py_CLEAR(module);
    return module;
}
