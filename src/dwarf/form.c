#include "dwarf/form.h"

int form_fixed_size(uint64_t form, struct dwarf_encoding encoding)
{
	// One more than the size, so that 0 stands for the forms that are not listed.
	static const uint8_t sizes[] = {
		[DW_FORM_flag_present] = 1, [DW_FORM_implicit_const] = 1, [DW_FORM_data1] = 2,
		[DW_FORM_ref1] = 2,	    [DW_FORM_flag] = 2,		  [DW_FORM_strx1] = 2,
		[DW_FORM_addrx1] = 2,	    [DW_FORM_data2] = 3,	  [DW_FORM_ref2] = 3,
		[DW_FORM_strx2] = 3,	    [DW_FORM_addrx2] = 3,	  [DW_FORM_strx3] = 4,
		[DW_FORM_addrx3] = 4,	    [DW_FORM_data4] = 5,	  [DW_FORM_ref4] = 5,
		[DW_FORM_ref_sup4] = 5,	    [DW_FORM_strx4] = 5,	  [DW_FORM_addrx4] = 5,
		[DW_FORM_data8] = 9,	    [DW_FORM_ref8] = 9,		  [DW_FORM_ref_sup8] = 9,
		[DW_FORM_ref_sig8] = 9,	    [DW_FORM_data16] = 17,
	};
	if (form < COUNT_OF(sizes) && sizes[form])
		return sizes[form] - 1;
	switch (form) {
	case DW_FORM_addr:
		return encoding.addr_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.addr_size : encoding.offset_size;
	case FORMS_OF_OFFSET_SIZE:
		return encoding.offset_size;
	default:
		return FORM_SIZE_VARIES;
	}
}
