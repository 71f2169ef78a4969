#include "process/function_names.h"

#include "base/text/text.h"
#include "dwarf/omp_name.h"
#include "symbols/names/demangle.h"
#include "symbols/names/jit_tiers.h"
#include "symbols/names/mpi_names.h"

/* The symbol is asked first, since not every mark on it survives demangling. */
static bool name_owner(const struct profile *profile, struct profile_function *function,
		       struct buffer *out)
{
	const char *symbol = profile_text(profile, function->linkage_name ?: function->name);
	size_t length;
	if (!omp_name_split(symbol, &length))
		return false;
	function->flags |= PROFILE_FUNCTION_OUTLINED;
	if (!length)
		return false;
	AUTO(free) char *owner = strndup(symbol, length);
	out->failed |= !owner;
	demangle_symbol(owner ?: "", out);
	return true;
}

static struct error *set_name(struct profile *profile, struct profile_function *function,
			      struct buffer *name)
{
	const char *text = buffer_text(name);
	return text ? profile_intern_string(profile, text, &function->name) : error_no_memory();
}

bool function_module_is_mpi(const struct profile *profile, uint32_t module)
{
	return text_starts_with(profile_module_name(profile, module), "libmpi");
}

struct error *function_rename(struct profile *profile, struct profile_function *function,
			      bool is_mpi)
{
	SCOPED(buffer_fini) struct buffer renamed = {0};
	const char *name = profile_text(profile, function->name);
	is_mpi = is_mpi || function_module_is_mpi(profile, function->module);
	return name_owner(profile, function, &renamed) || jit_tier_drop(name, &renamed) ||
			       mpi_name_standardize(name, is_mpi, &renamed)
		       ? set_name(profile, function, &renamed)
		       : NULL;
}

struct error *function_rename_foreign(struct profile *profile, struct profile_function *function)
{
	const char *name = profile_text(profile, function->name);
	if (demangle_applies(name)) {
		SCOPED(buffer_fini) struct buffer demangled = {0};
		demangle_symbol(name, &demangled);
		function->linkage_name = function->linkage_name ?: function->name;
		TRY(set_name(profile, function, &demangled));
	}
	return function_rename(profile, function, false);
}
