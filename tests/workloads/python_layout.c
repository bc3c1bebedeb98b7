// Prints the offsets that prec needs, from the headers of one CPython, in the order of its table.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#define MINOR PY_MINOR_VERSION
#define AT(type, field) printf(" %zu", offsetof(type, field))
#define NONE printf(" 0")

#if MINOR >= 14
#include <internal/pycore_interpframe_structs.h>
#elif MINOR >= 11
#include <internal/pycore_frame.h>
#endif

int main(void) {
    AT(_PyRuntimeState, interpreters.head);
    AT(_PyRuntimeState, main_thread);
    AT(PyInterpreterState, next);
#if MINOR >= 11
    AT(PyInterpreterState, threads.head);
#else
    AT(PyInterpreterState, tstate_head);
#endif
    AT(PyThreadState, next);
    AT(PyThreadState, thread_id);
#if MINOR >= 13
    AT(PyThreadState, current_frame), NONE, NONE;
#elif MINOR >= 11
    AT(PyThreadState, cframe), AT(_PyCFrame, current_frame), AT(_PyCFrame, previous);
#else
    AT(PyThreadState, frame), NONE, NONE;
#endif

#if MINOR >= 13
    AT(_PyInterpreterFrame, previous), AT(_PyInterpreterFrame, f_executable);
    AT(_PyInterpreterFrame, instr_ptr), AT(_PyInterpreterFrame, owner);
#elif MINOR == 12
    AT(_PyInterpreterFrame, previous), AT(_PyInterpreterFrame, f_code);
    AT(_PyInterpreterFrame, prev_instr), AT(_PyInterpreterFrame, owner);
#elif MINOR == 11
    AT(_PyInterpreterFrame, previous), AT(_PyInterpreterFrame, f_code);
    AT(_PyInterpreterFrame, prev_instr), AT(_PyInterpreterFrame, is_entry);
#else
    AT(PyFrameObject, f_back), AT(PyFrameObject, f_code), AT(PyFrameObject, f_lasti), NONE;
#endif

    AT(PyCodeObject, co_name), AT(PyCodeObject, co_filename), AT(PyCodeObject, co_firstlineno);
#if MINOR >= 11
    AT(PyCodeObject, co_linetable), AT(PyCodeObject, co_qualname);
    AT(PyCodeObject, co_code_adaptive);
#elif MINOR == 10
    AT(PyCodeObject, co_linetable), AT(PyCodeObject, co_name), NONE;
#else
    AT(PyCodeObject, co_lnotab), AT(PyCodeObject, co_name), NONE;
#endif
#if MINOR >= 12
    AT(PyCodeObject, co_version);
#else
    NONE;
#endif
    printf(" %zu %zu\n", sizeof(PyASCIIObject), sizeof(PyCompactUnicodeObject));

#if MINOR >= 13
    AT(_Py_DebugOffsets, runtime_state.interpreters_head);
    AT(_Py_DebugOffsets, interpreter_state.next);
    AT(_Py_DebugOffsets, interpreter_state.threads_head);
    AT(_Py_DebugOffsets, thread_state.next);
    AT(_Py_DebugOffsets, thread_state.thread_id);
    AT(_Py_DebugOffsets, thread_state.current_frame);
    AT(_Py_DebugOffsets, interpreter_frame.previous);
    AT(_Py_DebugOffsets, code_object.co_code_adaptive);
#endif
}
