/*
 * A region is a name that can be entered any number of times at once; each time is a visit.
 *
 * A thread's zones must end in the reverse of the order they began in. Python promises that only
 * for a `with` statement whose block is never suspended, so every other visit is a span.
 */
#include "native.h"

#include <pthread.h>

struct visit {
    const PyFrameObject *frame; /* only ever compared */
    pthread_t thread;
    bool nested;
    union {
        zt_zone zone;
        zt_span span;
    };
};

struct region {
    PyObject base;
    struct name name;
    bool nests; /* it came from zone() */
    size_t count;
    size_t capacity;
    struct visit *visits;
    struct visit first;
};

static PyTypeObject *region_type;
static PyObject *ready; /* awaiting it gives None at once */

static PyObject *decorate(PyObject *function, PyObject *name, bool nests)
{
    PyObject *decorator = import_from("zonetop._decorators", "decorate");
    PyObject *result =
        decorator ? PyObject_CallFunction(decorator, "OOi", function, name, nests) : NULL;
    Py_XDECREF(decorator);
    return result;
}

static PyObject *create(PyObject *subject, bool nests)
{
    if (!PyUnicode_CheckExact(subject) && !PyUnicode_Check(subject))
        return decorate(subject, Py_None, nests);
    struct name name;
    if (!name_from(subject, &name))
        return NULL;
    struct region *region = PyObject_New(struct region, region_type);
    if (!region) {
        Py_DECREF(name.owner);
        return NULL;
    }
    region->name = name;
    region->nests = nests;
    region->count = 0;
    region->capacity = 1;
    region->visits = &region->first;
    return &region->base;
}

PyObject *regions_zone(PyObject *Py_UNUSED(module), PyObject *subject)
{
    return create(subject, true);
}

PyObject *regions_span(PyObject *Py_UNUSED(module), PyObject *subject)
{
    return create(subject, false);
}

static void release_visits(struct region *region)
{
    if (region->visits != &region->first)
        PyMem_Free(region->visits);
}

static void destroy(struct region *region)
{
    for (size_t i = 0; i < region->count; i++)
        if (!region->visits[i].nested)
            ZT_SPAN_END(region->visits[i].span);
    release_visits(region);
    Py_DECREF(region->name.owner);
    object_free(region);
}

static bool grow(struct region *region)
{
    struct visit *visits = PyMem_Malloc(2 * region->capacity * sizeof *visits);
    if (!visits) {
        PyErr_NoMemory();
        return false;
    }
    memcpy(visits, region->visits, region->count * sizeof *visits);
    release_visits(region);
    region->visits = visits;
    region->capacity *= 2;
    return true;
}

static bool begin_visit(struct region *region, bool may_nest)
{
    PyFrameObject *frame = PyEval_GetFrame();
    struct place *place = places_find(frame, region->name.owner);
    if (!place || (region->count == region->capacity && !grow(region)))
        return false;
    struct visit *visit = &region->visits[region->count++];
    visit->frame = frame;
    visit->thread = pthread_self();
    visit->nested = may_nest && place->nests;
    if (visit->nested)
        visit->zone = zt_begin(&place->site, region->name.text);
    else
        visit->span = zt_span_begin(&place->span_site, region->name.text, true);
    return true;
}

/* A statement leaves from the frame that entered. For other callers, the latest span must do. */
static struct visit *find_visit(struct region *region)
{
    if (region->count == 1)
        return region->visits;
    const PyFrameObject *frame = PyEval_GetFrame();
    struct visit *best = NULL;
    for (size_t i = region->count; i--;) {
        struct visit *visit = &region->visits[i];
        if (visit->frame == frame)
            return visit;
        if (!visit->nested && !best)
            best = visit;
    }
    return best;
}

static void end_visit(struct region *region)
{
    struct visit *visit = find_visit(region);
    if (!visit)
        return;
    if (!visit->nested)
        ZT_SPAN_END(visit->span);
    else if (pthread_equal(visit->thread, pthread_self()))
        ZT_END(visit->zone);
    else
        return;
    for (const struct visit *last = &region->visits[--region->count]; visit < last; visit++)
        visit[0] = visit[1];
}

static PyObject *enter(struct region *region, PyObject *Py_UNUSED(nothing))
{
    return begin_visit(region, region->nests) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *leave(struct region *region, PyObject *const *Py_UNUSED(arguments),
                       Py_ssize_t Py_UNUSED(count))
{
    end_visit(region);
    return Py_NewRef(Py_None);
}

static PyObject *enter_async(struct region *region, PyObject *Py_UNUSED(nothing))
{
    return begin_visit(region, false) ? Py_NewRef(ready) : NULL;
}

static PyObject *leave_async(struct region *region, PyObject *const *Py_UNUSED(arguments),
                             Py_ssize_t Py_UNUSED(count))
{
    end_visit(region);
    return Py_NewRef(ready);
}

static PyObject *begin(struct region *region, PyObject *Py_UNUSED(nothing))
{
    struct place *place = places_find(PyEval_GetFrame(), region->name.owner);
    return place ? handles_begin(&place->span_site, region->name.text) : NULL;
}

static PyObject *call(struct region *region, PyObject *arguments, PyObject *keywords)
{
    PyObject *function;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", (char *[]){"", NULL}, &function))
        return NULL;
    return decorate(function, region->name.owner, region->nests);
}

static PyObject *await_nothing(PyObject *Py_UNUSED(self))
{
    PyObject *empty = PyTuple_New(0);
    PyObject *iterator = empty ? PyObject_GetIter(empty) : NULL;
    Py_XDECREF(empty);
    return iterator;
}

static PyMethodDef methods[] = {
    {"__enter__", METHOD(enter), METH_NOARGS, NULL},
    {"__exit__", METHOD(leave), METH_FASTCALL, NULL},
    {"__aenter__", METHOD(enter_async), METH_NOARGS, NULL},
    {"__aexit__", METHOD(leave_async), METH_FASTCALL, NULL},
    {"begin", METHOD(begin), METH_NOARGS, "begin($self)\n--\n\nBegins a span, and returns it."},
    {0}};

static PyType_Spec region_spec = {
    .name = "zonetop.Region",
    .basicsize = sizeof(struct region),
    .flags = TYPE_FLAGS,
    .slots = (PyType_Slot[]){{Py_tp_doc, "A name for `with`, `async with`, decorating or begin()."},
                             {Py_tp_dealloc, destroy},
                             {Py_tp_call, call},
                             {Py_tp_methods, methods},
                             {0}}};

static PyType_Spec ready_spec = {.name = "zonetop._native.Ready",
                                 .basicsize = sizeof(PyObject),
                                 .flags = TYPE_FLAGS,
                                 .slots = (PyType_Slot[]){{Py_am_await, await_nothing}, {0}}};

bool regions_prepare(PyObject *module)
{
    region_type = type_add(module, &region_spec);
    PyTypeObject *ready_type = region_type ? type_add(module, &ready_spec) : NULL;
    ready = ready_type ? PyObject_New(PyObject, ready_type) : NULL;
    return ready;
}
