#include "native.h"

/* Beyond where the client cuts text, so that it still sees the need to. */
#define LONGEST 20000

/* Takes over the reference to `text`. */
static PyObject *escape_nul(PyObject *text)
{
    PyObject *nul = PyUnicode_FromOrdinal(0);
    PyObject *escape = nul ? PyUnicode_FromString("\\x00") : NULL;
    PyObject *escaped = escape ? PyUnicode_Replace(text, nul, escape, -1) : NULL;
    Py_XDECREF(escape);
    Py_XDECREF(nul);
    Py_DECREF(text);
    return escaped;
}

static PyObject *clean(PyObject *object)
{
    PyObject *start = PyUnicode_Substring(object, 0, LONGEST);
    PyObject *bytes = start ? PyUnicode_AsEncodedString(start, "utf-8", "backslashreplace") : NULL;
    PyObject *text = bytes ? PyUnicode_FromEncodedObject(bytes, "utf-8", NULL) : NULL;
    Py_XDECREF(bytes);
    Py_XDECREF(start);
    return text ? escape_nul(text) : NULL;
}

bool name_from(PyObject *object, struct name *name)
{
    if (PyUnicode_CheckExact(object)) {
        Py_ssize_t size;
        name->text = PyUnicode_AsUTF8AndSize(object, &size);
        if (name->text && size <= LONGEST && strlen(name->text) == (size_t)size) {
            name->owner = Py_NewRef(object);
            return true;
        }
        PyErr_Clear();
    } else if (!PyUnicode_Check(object)) {
        PyErr_Format(PyExc_TypeError, "expected a str, not %R", Py_TYPE(object));
        return false;
    }
    name->owner = clean(object);
    name->text = name->owner ? PyUnicode_AsUTF8AndSize(name->owner, NULL) : NULL;
    if (!name->text)
        Py_CLEAR(name->owner);
    return name->text;
}
