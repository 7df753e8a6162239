#include "native.h"

struct handle {
    PyObject base;
    zt_span span;
};

static PyTypeObject *handle_type;

PyObject *handles_begin(struct zt_site *site, const char *name)
{
    /* The collector does not know this type, so no Python code runs here and the site stays. */
    struct handle *handle = PyObject_New(struct handle, handle_type);
    if (handle)
        handle->span = zt_span_begin(site, name, true);
    return (PyObject *)handle;
}

PyObject *handles_begin_at(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    struct zt_site site = {.id = ZT_UNREGISTERED_};
    if (!PyArg_ParseTuple(arguments, "ssI", &name, &site.file, &site.line))
        return NULL;
    return handles_begin(&site, name);
}

static PyObject *end(struct handle *handle, PyObject *Py_UNUSED(nothing))
{
    ZT_SPAN_END(handle->span);
    return Py_NewRef(Py_None);
}

/* A span that never ended would keep its row of the timeline for good. */
static void destroy(struct handle *handle)
{
    ZT_SPAN_END(handle->span);
    object_free(handle);
}

static PyMethodDef methods[] = {{"end", METHOD(end), METH_NOARGS,
                                 "end($self)\n--\n\nEnds the span. Does nothing the second time."},
                                {0}};

static PyType_Spec spec = {.name = "zonetop.OpenSpan",
                           .basicsize = sizeof(struct handle),
                           .flags = TYPE_FLAGS,
                           .slots = (PyType_Slot[]){{Py_tp_doc, "A span that any thread may end."},
                                                    {Py_tp_dealloc, destroy},
                                                    {Py_tp_methods, methods},
                                                    {0}}};

bool handles_prepare(PyObject *module)
{
    handle_type = type_add(module, &spec);
    return handle_type;
}
