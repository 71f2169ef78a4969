#include "arch/processor.h"

/* Only x86-64 tells a program any of this. */
#ifndef __x86_64__

bool processor_is_virtual(void)
{
	return false;
}

bool processor_list_tlbs(__attribute__((unused)) tlb_list *tlbs)
{
	return true;
}

#endif
