/* A program that runs Python code, which calls back into it. */
#include <python3.11/Python.h>

#include "spin.h"

static NOINLINE PyObject *host_work(PyObject *self, PyObject *arguments)
{
	(void)self;
	(void)arguments;
	SPIN(0.4);
	Py_RETURN_NONE;
}

static NOINLINE void host_runs(void)
{
	static PyMethodDef methods[] = {{"work", host_work, METH_NOARGS, NULL}, {0}};
	PyModule_AddFunctions(PyImport_AddModule("__main__"), methods);
	PyRun_SimpleString("def scripted(): work()\nscripted()");
	KEEP_FRAME();
}

int main(void)
{
	Py_Initialize();
	host_runs();
	return 0;
}
