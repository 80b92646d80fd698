/* Has the symbols of a CPython from the future, and nothing behind them. */
#include <time.h>

const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[1], PyCode_Type[1], PyCMethod_New[1], PyGILState_GetThisThreadState[1], Py_Initialize[1];

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(void)
{
    _PyEval_EvalFrameDefault();
    return 0;
}
