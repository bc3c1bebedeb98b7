// A C extension for every version of CPython, whose frames tests look for among Python's.
#define Py_LIMITED_API 0x03090000
#include <Python.h>
#include <pthread.h>

static volatile long sink;

#define BURNER(name, step)                                             \
    static PyObject *name(PyObject *module, PyObject *rounds) {        \
        for (long left = PyLong_AsLong(rounds); left > 0; left--)      \
            sink += step;                                              \
        Py_RETURN_NONE;                                                \
    }
BURNER(burn_even, 2)
BURNER(burn_odd, 1)

static PyObject *call_back(PyObject *module, PyObject *callable) {
    PyObject *result = PyObject_CallObject(callable, NULL);
    sink++;
    return result;
}

static void *stranger(void *rounds) {
    for (long left = (long)rounds; left > 0; left--)
        sink++;
    return NULL;
}

// Burns on a thread that Python does not know.
static PyObject *burn_elsewhere(PyObject *module, PyObject *rounds) {
    pthread_t thread;
    pthread_create(&thread, NULL, stranger, (void *)PyLong_AsLong(rounds));
    pthread_join(thread, NULL);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"burn_even", burn_even, METH_O},
    {"burn_odd", burn_odd, METH_O},
    {"call_back", call_back, METH_O},
    {"burn_elsewhere", burn_elsewhere, METH_O},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};

PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&definition); }
