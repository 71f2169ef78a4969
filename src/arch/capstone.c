#include "arch/capstone.h"

#ifdef HAVE_CAPSTONE

#define TEXT_OF(number) #number
#define FILE_NAME(major) "libcapstone.so." TEXT_OF(major)

struct capstone capstone;

const char *capstone_missing(void)
{
	static struct shared_library library =
		SHARED_LIBRARY(FILE_NAME(CS_API_MAJOR), capstone, CAPSTONE_FUNCTIONS);
	return shared_library_missing(&library);
}

#else

const char *capstone_missing(void)
{
	return "this Sonde was built without it";
}

#endif
