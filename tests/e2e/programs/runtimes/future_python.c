/* It has the marks of a Python that does not exist yet. */
#include "spin.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
const unsigned long Py_Version = 0x036300f0;
__attribute__((section(".PyRuntime"))) char _PyRuntime[4096] = "xdebugpy";

void _PyEval_EvalFrameDefault(void);

NOINLINE void _PyEval_EvalFrameDefault(void)
{
	SPIN(0.1);
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void)
{
	_PyEval_EvalFrameDefault();
	return 0;
}
