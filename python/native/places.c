/*
 * Python has no static variable to put at a call site, so this table stands in for one, by code
 * object and instruction. An entry keeps its code alive, so that the address cannot be reused.
 */
#include "native.h"

#define BUCKET_BITS 12
#define ENTRY_LIMIT 16384 /* a program that makes ever-new code then starts afresh */

struct entry {
    struct entry *next;
    PyObject *code;
    long offset;
    PyObject *name; /* that the site's id stands for */
    struct place place;
    struct name file;
};

static struct entry *buckets[1 << BUCKET_BITS];
static size_t entry_count;

static PyObject *describe_frame;

/* The stable ABI has f_lasti only as an attribute. Its descriptor spares the look-up. */
static PyObject *offset_descriptor;
static descrgetfunc get_offset;

bool places_prepare(void)
{
    describe_frame = import_from("zonetop._statements", "describe");
    PyObject *frame_type = describe_frame ? import_from("types", "FrameType") : NULL;
    offset_descriptor = frame_type ? PyObject_GetAttrString(frame_type, "f_lasti") : NULL;
    Py_XDECREF(frame_type);
    if (offset_descriptor)
        get_offset = (descrgetfunc)PyType_GetSlot(Py_TYPE(offset_descriptor), Py_tp_descr_get);
    return offset_descriptor;
}

/* Releasing code can run anything, this module included, so each entry is unlinked first. */
static void forget_all(void)
{
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++) {
        for (struct entry *entry; (entry = buckets[i]);) {
            buckets[i] = entry->next;
            entry_count--;
            Py_DECREF(entry->file.owner);
            Py_XDECREF(entry->name);
            Py_DECREF(entry->code);
            PyMem_Free(entry);
        }
    }
}

static struct entry *add(struct entry **bucket, PyFrameObject *frame, PyObject *code, long offset)
{
    if (entry_count >= ENTRY_LIMIT)
        forget_all();
    PyObject *description = PyObject_CallFunctionObjArgs(describe_frame, frame, NULL);
    PyObject *path;
    unsigned line;
    int nests;
    struct name file;
    bool described = description && PyArg_ParseTuple(description, "OIp", &path, &line, &nests) &&
                     name_from(path, &file);
    Py_XDECREF(description);
    if (!described)
        return NULL;
    struct entry *entry = PyMem_Malloc(sizeof *entry);
    if (!entry) {
        Py_DECREF(file.owner);
        PyErr_NoMemory();
        return NULL;
    }
    *entry = (struct entry){.next = *bucket,
                            .code = Py_NewRef(code),
                            .offset = offset,
                            .place = {.site = {.line = line, .file = file.text}, .nests = nests},
                            .file = file};
    entry_count++;
    return *bucket = entry;
}

static struct entry *find(PyFrameObject *frame)
{
    PyObject *number = get_offset(offset_descriptor, (PyObject *)frame, NULL);
    if (!number)
        return NULL;
    long offset = PyLong_AsLong(number);
    Py_DECREF(number);
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    Py_DECREF(code); /* the frame holds it */

    uint64_t hash = ((uintptr_t)code + (uint64_t)offset) * UINT64_C(0x9e3779b97f4a7c15);
    struct entry **bucket = &buckets[hash >> (64 - BUCKET_BITS)];
    for (struct entry *entry = *bucket; entry; entry = entry->next)
        if (entry->code == code && entry->offset == offset)
            return entry;
    return add(bucket, frame, code, offset);
}

struct place *places_find(PyFrameObject *frame, PyObject *name)
{
    static struct entry nowhere = {.place.site.file = ""};
    struct entry *entry = frame ? find(frame) : &nowhere;
    if (!entry)
        return NULL;
    if (entry->name != name) {
        Py_XDECREF(entry->name);
        entry->name = Py_NewRef(name);
        entry->place.site.id = ZT_UNREGISTERED_;
        entry->place.span_site = entry->place.site;
    }
    return &entry->place;
}
