/* The PSF_hwpc_ subroutines, under the names that Fortran compilers give them. */
#include "base/cleanup.h"
#include "perfsuite/lib/fortran_text.h"
#include "pshwpc.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define WITHOUT_ARGUMENTS(name)              \
	void psf_hwpc_##name##_(int *status) \
	{                                    \
		*status = ps_hwpc_##name();  \
	}

WITHOUT_ARGUMENTS(init)
WITHOUT_ARGUMENTS(start)
WITHOUT_ARGUMENTS(suspend)
WITHOUT_ARGUMENTS(reset)
WITHOUT_ARGUMENTS(shutdown)
WITHOUT_ARGUMENTS(psrun)

void psf_hwpc_read_(long long *values, int *status)
{
	*status = ps_hwpc_read(values);
}

void psf_hwpc_numevents_(int *count, int *status)
{
	*status = ps_hwpc_numevents(count);
}

void psf_hwpc_xml_write_(const char *prefix, int *status, unsigned length)
{
	AUTO(free) char *text = fortran_text_copy(prefix, length);
	*status = text ? ps_hwpc_xml_write(text) : PS_NO_MEMORY;
}

void psf_hwpc_stop_(const char *prefix, int *status, unsigned length)
{
	AUTO(free) char *text = fortran_text_copy(prefix, length);
	*status = text ? ps_hwpc_stop(text) : PS_NO_MEMORY;
}
