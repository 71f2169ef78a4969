#include "symbols/names/demangle.h"

#include <ctype.h>

#include "base/containers/hash.h"
#include "base/macros.h"
#include "base/text/hex.h"
#include "base/text/text.h"
#include "symbols/names/d_names.h"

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

/* camlProg__churn_81, or from OCaml 5.1 on camlProg.churn_81. */
static bool is_ocaml(const char *name)
{
	return text_starts_with(name, "caml") && isupper((unsigned char)name[strlen("caml")]) &&
	       (strstr(name, "__") || strchr(name, '.'));
}

/* The number stays, since nothing else tells apart a module's many "fun" and "loop". */
static bool demangle_ocaml(const char *name, struct buffer *out)
{
	if (!is_ocaml(name))
		return false;
	for (const char *at = name + strlen("caml"); *at;) {
		const char *digits = at + 1;
		uint64_t code;
		if (text_starts_with(at, "__")) {
			buffer_put_u8(out, '.');
			at += 2;
		} else if (*at == '$' && isxdigit((unsigned char)at[1]) &&
			   hex_parse(&digits, at + 3, &code) && digits == at + 3 && code) {
			buffer_put_u8(out, code);
			at = digits;
		} else {
			buffer_put_u8(out, *at++);
		}
	}
	return true;
}

bool demangle_applies(const char *name)
{
	struct fortran_name parts;
	if (name[0] != '_')
		return name[0] == 'c' && is_ocaml(name);
	return name[1] == 'Z' || name[1] == 'R' || d_name_is(name) || split_fortran(name, &parts);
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

static void put_digest(const char *name, size_t length, struct buffer *out)
{
	char digest[32];
	snprintf(digest, sizeof(digest), "(...) [#%08x]", (uint32_t)hash_bytes(name, length));
	buffer_put_text(out, digest);
}

static bool demangle_bare(const char *name, struct buffer *out)
{
	size_t size_before = out->size;
	if (d_name_is(name) ? d_name_demangle(name, out)
			    : demangle(name, out) || demangle_fortran(name, out) ||
				      demangle_ocaml(name, out))
		return true;
	if (out->size == size_before && !demangle_scopes(name, out)) {
		buffer_put_text(out, name);
		return true;
	}
	put_digest(name, strlen(name), out);
	return false;
}

bool demangle_symbol(const char *name, struct buffer *out)
{
	char bare[MAX_MANGLED];
	const char *version = strchrnul(name, '@');
	size_t length = version - name;
	if (length >= sizeof(bare) && demangle_scopes(name, out)) {
		put_digest(name, strcspn(name, ".@"), out);
		return false;
	}
	if (!length || length >= sizeof(bare)) {
		buffer_put_text(out, name);
		return true;
	}
	*(char *)mempcpy(bare, name, length) = '\0';
	while (cut_part_mark(bare))
		continue;
	bool is_whole = demangle_bare(bare, out);
	if (text_equal(version, "@plt"))
		buffer_put_text(out, version);
	return is_whole;
}
