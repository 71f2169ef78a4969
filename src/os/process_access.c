#include "os/process_access.h"

#include <errno.h>
#include <fcntl.h>

#include "os/procfs.h"

struct error *process_access_explain(struct error *err)
{
	if (err->errnum == EMFILE)
		return error_advise(err, "it needs a higher 'ulimit -Hn'");
	if (err->errnum != EACCES && err->errnum != EPERM)
		return err;
	return error_advise(err,
			    "only your own processes can be recorded, and none that is set-uid");
}

struct error *process_access_refusal(int errnum, uint32_t pid)
{
	return process_access_explain(error_system(errnum, "process %u", pid));
}

struct error *process_access_check_exists(uint32_t pid)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	uint32_t leader =
		procfs_status_number(procfs_read(pid, "status", &buffer), "Tgid:", 10, pid);
	if (!procfs_is_alive(pid) || pid == (uint32_t)getpid())
		return error_new(ERROR_NOT_FOUND, "there is no process %u", pid);
	if (leader != pid)
		return error_new(ERROR_NOT_FOUND, "%u is a thread; give the id of its process, %u",
				 pid, leader);
	return NULL;
}

struct error *process_access_check(uint32_t pid)
{
	TRY(process_access_check_exists(pid));
	AUTO(close) int fd = procfs_open(pid, "maps", O_RDONLY);
	return fd < 0 ? process_access_refusal(errno, pid) : NULL;
}
