/* Times each call of a function, and in all else passes for it. It adds no frame to a traceback. */
#include "native.h"

#include <structmember.h>

struct wrapper {
    PyObject base;
    PyObject *function;
    PyObject *arguments; /* that it was made from, which hold the function and the strings */
    PyObject *dict;
    PyObject *weak_references;
    const char *name;
    struct zt_site site;
    int nests;
};

static PyTypeObject *wrapper_type;
static PyObject *method_type;

PyObject *wrappers_new(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct wrapper *wrapper = (struct wrapper *)PyType_GenericAlloc(wrapper_type, 0);
    if (!wrapper)
        return NULL;
    wrapper->arguments = Py_NewRef(arguments);
    wrapper->site.id = ZT_UNREGISTERED_;
    if (!PyArg_ParseTuple(arguments, "OssIp", &wrapper->function, &wrapper->name,
                          &wrapper->site.file, &wrapper->site.line, &wrapper->nests))
        Py_CLEAR(wrapper);
    return (PyObject *)wrapper;
}

static PyObject *call(struct wrapper *wrapper, PyObject *arguments, PyObject *keywords)
{
    if (wrapper->nests) {
        ZT_SCOPED_(zt_begin(&wrapper->site, wrapper->name));
        return PyObject_Call(wrapper->function, arguments, keywords);
    }
    zt_span span = zt_span_begin(&wrapper->site, wrapper->name, true);
    PyObject *result = PyObject_Call(wrapper->function, arguments, keywords);
    ZT_SPAN_END(span);
    return result;
}

static PyObject *bind_to(PyObject *wrapper, PyObject *instance, PyObject *Py_UNUSED(type))
{
    if (!instance || instance == Py_None)
        return Py_NewRef(wrapper);
    return PyObject_CallFunctionObjArgs(method_type, wrapper, instance, NULL);
}

static PyObject *get_attribute(struct wrapper *wrapper, PyObject *name)
{
    PyObject *value = PyObject_GenericGetAttr(&wrapper->base, name);
    if (value || !PyErr_ExceptionMatches(PyExc_AttributeError))
        return value;
    PyErr_Clear();
    return PyObject_GetAttr(wrapper->function, name);
}

/* Frameworks tell methods from data by isinstance(). */
static PyObject *get_class(struct wrapper *wrapper, void *Py_UNUSED(closure))
{
    return PyObject_GetAttrString(wrapper->function, "__class__");
}

static PyObject *represent(struct wrapper *wrapper)
{
    return PyObject_Repr(wrapper->function);
}

/* Pickled by name, as a function is. */
static PyObject *reduce(PyObject *wrapper, PyObject *Py_UNUSED(nothing))
{
    return PyObject_GetAttrString(wrapper, "__qualname__");
}

static int traverse(struct wrapper *wrapper, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(&wrapper->base));
    Py_VISIT(wrapper->arguments);
    Py_VISIT(wrapper->dict);
    return 0;
}

static void destroy(struct wrapper *wrapper)
{
    PyTypeObject *type = Py_TYPE(&wrapper->base);
    PyObject_GC_UnTrack(wrapper);
    PyObject_ClearWeakRefs(&wrapper->base);
    Py_XDECREF(wrapper->arguments);
    Py_XDECREF(wrapper->dict);
    PyObject_GC_Del(wrapper);
    Py_DECREF(type);
}

static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, NULL}, {0}};

static PyMemberDef members[] = {
    {"__dictoffset__", T_PYSSIZET, offsetof(struct wrapper, dict), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(struct wrapper, weak_references), READONLY, NULL},
    {0}};

static PyGetSetDef properties[] = {
    {.name = "__dict__", .get = PyObject_GenericGetDict, .set = PyObject_GenericSetDict},
    {.name = "__class__", .get = (getter)get_class},
    {0}};

static PyType_Spec spec = {.name = "zonetop._native.Wrapper",
                           .basicsize = sizeof(struct wrapper),
                           .flags = TYPE_FLAGS | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_METHOD_DESCRIPTOR,
                           .slots = (PyType_Slot[]){{Py_tp_call, call},
                                                    {Py_tp_descr_get, bind_to},
                                                    {Py_tp_getattro, get_attribute},
                                                    {Py_tp_repr, represent},
                                                    {Py_tp_traverse, traverse},
                                                    {Py_tp_dealloc, destroy},
                                                    {Py_tp_methods, methods},
                                                    {Py_tp_members, members},
                                                    {Py_tp_getset, properties},
                                                    {0}}};

bool wrappers_prepare(PyObject *module)
{
    method_type = import_from("types", "MethodType");
    wrapper_type = method_type ? type_add(module, &spec) : NULL;
    return wrapper_type;
}
