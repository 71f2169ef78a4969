#include "sampling/ptrace/tracee_io.h"

#include <sys/uio.h>

#include "os/procfs.h"

bool tracee_read(uint32_t tid, uint64_t runtime_addr, void *out, size_t size)
{
	return procfs_read_memory(tid, runtime_addr, out, size) == size;
}

bool tracee_write(uint32_t tid, uint64_t runtime_addr, const void *data, size_t size)
{
	struct iovec local = {(void *)data, size}, remote = {(void *)runtime_addr, size};
	return process_vm_writev((pid_t)tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}
