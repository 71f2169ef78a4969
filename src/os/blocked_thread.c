#include "os/blocked_thread.h"

#include <errno.h>

/* The file reads "running", or the call's number, its arguments if any, sp and pc. */
bool blocked_thread_read(struct thread_file *syscall_file, struct stopped_thread *out)
{
	char text[256], *rest;
	if (!thread_file_read(syscall_file, text, sizeof(text)))
		return false;
	uint64_t words[8];
	size_t count = 0;
	*out = (struct stopped_thread){.syscall = strtol(text, &rest, 10)};
	while (rest != text && *rest == ' ' && count < COUNT_OF(words))
		words[count++] = strtoull(rest, &rest, 16);
	errno = rest == text ? 0 : ENODATA;
	if (count < 2 || !words[count - 1])
		return false;
	registers_from_syscall(words, count - 2, words[count - 2], words[count - 1],
			       &out->registers);
	return true;
}
