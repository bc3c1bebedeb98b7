// Runs the interpreter of a shared library. With VERSION, it only exports what an interpreter does.
#ifdef VERSION
const unsigned long Py_Version = VERSION;
char _PyRuntime[4096] = {1};
void Py_IsInitialized(void) {}
void MARK(void) {}

void _PyEval_EvalFrameDefault(void) {
    for (volatile long left = 50000000; left > 0; left--) {}
}

int main(void) { _PyEval_EvalFrameDefault(); }
#else
int Py_BytesMain(int count, char **words);

int main(int count, char **words) { return Py_BytesMain(count, words); }
#endif
