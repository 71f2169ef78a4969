#include "os/sysfs.h"

#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/text/text.h"

struct sysfs_value sysfs_read(const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	struct sysfs_value value = {""};
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, value.text, sizeof(value.text) - 1);
	if (size > 0 && value.text[size - 1] == '\n')
		value.text[size - 1] = '\0';
	return value;
}

uint64_t sysfs_amount(const char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 10);
	end += *end == ' ';
	if (*end == 'K' || *end == 'k')
		return number << 10;
	return *end == 'M' ? number << 20 : number;
}

struct sysfs_value sysfs_field(const char *text, const char *key)
{
	struct sysfs_value value = {""};
	for (const char *at = text; (at = strstr(at, key)); at++) {
		const char *rest = at + strlen(key);
		rest += strspn(rest, " \t");
		if (*rest == ':' && (at == text || at[-1] == '\n' || at[-1] == ' ')) {
			rest += 1 + strspn(rest + 1, " \t");
			snprintf(value.text, sizeof(value.text), "%.*s", (int)strcspn(rest, "\n"),
				 rest);
			break;
		}
	}
	return value;
}
