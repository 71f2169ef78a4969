/* What only the processor itself can say. arch/ has the implementation. */
#pragma once

#include "events/machine.h"

bool processor_is_intel(void);
bool processor_is_virtual(void);

/* Appends to machine->tlbs. False without memory. */
MUST_USE bool processor_list_tlbs(struct machine *machine);
