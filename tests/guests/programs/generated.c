/* Spins in generated code, which keeps its frame record at the bottom of its frame. One piece
 * returns, and the other leaves by a jump, so that only its frame pointer tells its caller. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

static const uint32_t code[] = {
	0xa9bc7bfd, // stp x29, x30, [sp, #-64]!
	0x910003fd, // mov x29, sp
	0xf1000400, // subs x0, x0, #1
	0x54ffffe1, // b.ne .-4
	0xa8c47bfd, // ldp x29, x30, [sp], #64
	0xd65f03c0, // ret

	0xa9bc7bfd, 0x910003fd, 0xf1000400, 0x54ffffe1,
	0xd61f0020, // br x1
};

NOINLINE static void run(const uint32_t *piece, const uint32_t *epilogue)
{
	for (double until = thread_seconds() + 0.4; thread_seconds() < until;)
		((void (*)(long, const void *))piece)(1000000, epilogue);
	KEEP_FRAME();
}

int main(void)
{
	char path[32];
	uint32_t *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache((char *)page, (char *)page + sizeof(code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%p 18 returns\n%p 14 jumps\n", page, page + 6);
	fclose(map);
	run(page, NULL);
	run(page + 6, page + 4);
	return 0;
}
