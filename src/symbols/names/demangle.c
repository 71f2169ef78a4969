#include "symbols/names/demangle.h"

#include <ctype.h>

#include "base/macros.h"
#include "base/text/text.h"

/* The parts of gfortran's __heat_MOD_relax, or of flang's _QMheatPrelax. */
struct fortran_name {
	const char *module, *module_end, *procedure;
};

/* Fortran's own names are put in lower case, which tells them from a C name with _MOD_ in it. */
static bool split_fortran(const char *name, struct fortran_name *out)
{
	bool is_flang = name[0] == '_' && name[1] == 'Q' && name[2] == 'M';
	const char *separator = NULL;
	if (is_flang)
		separator = strchr(name, 'P');
	else if (name[0] == '_' && name[1] == '_')
		separator = strstr(name, "_MOD_");
	if (!separator)
		return false;
	*out = (struct fortran_name){name + (is_flang ? 3 : 2), separator,
				     separator + (is_flang ? 1 : 5)};
	for (const char *letter = out->module; letter < separator; letter++)
		if (isupper((unsigned char)*letter))
			return false;
	return out->module < separator;
}

static bool demangle_fortran(const char *name, struct buffer *out)
{
	struct fortran_name parts;
	if (!split_fortran(name, &parts))
		return false;
	buffer_put(out, parts.module, parts.module_end - parts.module);
	buffer_put_text(out, "::");
	buffer_put_text(out, parts.procedure);
	return true;
}

bool demangle_applies(const char *name)
{
	struct fortran_name parts;
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || split_fortran(name, &parts));
}

/* Cuts off one mark, with its number if it has one. */
static bool cut_part_mark(char *name)
{
	static const char *const marks[] = {
		".cold",       ".part",	       ".isra",	  ".constprop", ".lto_priv",
		".localalias", ".specialized", ".__uniq", ".__part",	".llvm",
	};
	char *end = name + strlen(name), *digits = end;
	while (digits > name && isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits < end && digits > name && digits[-1] == '.')
		end = digits - 1;
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		size_t length = strlen(marks[i]);
		if ((size_t)(end - name) > length && !memcmp(end - length, marks[i], length)) {
			*(end - length) = '\0';
			return true;
		}
	}
	return false;
}

void demangle_symbol(const char *name, struct buffer *out)
{
	char bare[MAX_MANGLED];
	const char *version = strchrnul(name, '@');
	if (version == name || (size_t)(version - name) >= sizeof(bare)) {
		buffer_put_text(out, name);
		return;
	}
	*(char *)mempcpy(bare, name, version - name) = '\0';
	while (cut_part_mark(bare))
		continue;
	if (!demangle(bare, out) && !demangle_fortran(bare, out))
		buffer_put_text(out, bare);
	if (text_equal(version, "@plt"))
		buffer_put_text(out, version);
}
