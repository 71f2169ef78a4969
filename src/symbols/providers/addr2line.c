#include "symbols/providers/addr2line.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/containers/id_map.h"
#include "base/containers/interner.h"
#include "base/text/text.h"

struct child {
	pid_t pid;
	FILE *stream; // a socket, so that its death raises no SIGPIPE
	char *line;
	size_t line_capacity;
};

struct chain {
	uint32_t first, count;
};

struct addr2line {
	struct provider provider;
	pthread_mutex_t lock; // over all below
	struct child child;
	bool broken;
	struct interner strings;
	VEC(struct symbol_frame) frames;
	VEC(struct chain) chains;
	struct id_map chain_by_addr;
};

static struct error *child_start(struct child *child, const char *const *argv)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "starting addr2line");
	AUTO(close) int ours = ends[0];
	AUTO(close) int theirs = ends[1];
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	int errnum = posix_spawn_file_actions_adddup2(&actions, theirs, STDIN_FILENO);
	errnum = errnum ?: posix_spawn_file_actions_adddup2(&actions, theirs, STDOUT_FILENO);
	errnum = errnum
			 ?: posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
							     O_WRONLY, 0);
	errnum = errnum
			 ?: posix_spawnp(&child->pid, argv[0], &actions, NULL, (char **)argv,
					 environ);
	posix_spawn_file_actions_destroy(&actions);
	if (errnum)
		return error_advise(error_system(errnum, "starting addr2line"), "install binutils");
	child->stream = fdopen(ours, "r");
	if (!child->stream)
		return error_no_memory();
	ours = -1;
	return NULL;
}

static void child_stop(struct child *child)
{
	if (child->stream)
		fclose(child->stream);
	while (child->pid > 0 && waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	free(child->line);
}

static bool child_read_line(struct child *child)
{
	ssize_t length = getline(&child->line, &child->line_capacity, child->stream);
	if (length > 0)
		child->line[length - 1] = '\0';
	return length > 0;
}

struct error *addr2line_check(void)
{
	SCOPED(child_stop) struct child child = {0};
	return child_start(&child, (const char *const[]){"addr2line", "--version", NULL});
}

static const char *keep_known(struct addr2line *mapper, const char *text)
{
	if (!*text || text_equal(text, "??"))
		return NULL;
	uint32_t id = interner_add(&mapper->strings, text, strlen(text));
	return id == NO_INDEX ? NULL : interner_text(&mapper->strings, id);
}

/* The function has been read; "FILE:LINE", perhaps with " (discriminator N)", is to come. */
static bool read_frame(struct addr2line *mapper)
{
	struct symbol_frame frame = {.linkage_name = keep_known(mapper, mapper->child.line)};
	char *colon = child_read_line(&mapper->child) ? strrchr(mapper->child.line, ':') : NULL;
	if (!colon)
		return false;
	*colon = '\0';
	frame.file = keep_known(mapper, mapper->child.line);
	frame.line = strtoul(colon + 1, NULL, 10);
	return vec_push(&mapper->frames, frame);
}

/* A function's name can begin with "0x" too. */
static bool is_echo(const char *line, uint64_t elf_addr)
{
	char *end;
	return text_starts_with(line, "0x") && strtoull(line, &end, 16) == elf_addr && !*end;
}

/* Nothing marks the end of an inline chain. So the address is asked twice: its second echo ends
 * the first answer, which tells how long the second is. */
static bool ask_child(struct addr2line *mapper, uint64_t elf_addr, struct chain *chain)
{
	struct child *child = &mapper->child;
	char request[48];
	int size = snprintf(request, sizeof(request), "%" PRIx64 "\n%" PRIx64 "\n", elf_addr,
			    elf_addr);
	if (send(fileno(child->stream), request, size, MSG_NOSIGNAL) != size ||
	    !child_read_line(child) || !is_echo(child->line, elf_addr))
		return false;
	for (*chain = (struct chain){.first = mapper->frames.count}; child_read_line(child);
	     chain->count++) {
		if (is_echo(child->line, elf_addr))
			break;
		if (chain->count == SYMBOL_MAX_FRAMES || !read_frame(mapper))
			return false;
	}
	for (uint32_t i = 0; i < 2 * chain->count; i++)
		if (!child_read_line(child))
			return false;
	return chain->count > 0;
}

static const struct chain *find_chain(struct addr2line *mapper, uint64_t elf_addr)
{
	uint32_t known = id_map_get(&mapper->chain_by_addr, elf_addr);
	if (known != NO_INDEX)
		return &mapper->chains.items[known];
	struct chain chain;
	mapper->broken = mapper->broken || !ask_child(mapper, elf_addr, &chain) ||
			 !vec_push(&mapper->chains, chain) ||
			 !id_map_set(&mapper->chain_by_addr, elf_addr, mapper->chains.count - 1);
	return mapper->broken ? NULL : vec_last(&mapper->chains);
}

static bool addr2line_lookup(struct provider *provider, uint64_t elf_addr,
			     __attribute__((unused)) unsigned lookup_flags,
			     struct symbol_answer *answer)
{
	struct addr2line *mapper = (struct addr2line *)provider;
	pthread_mutex_lock(&mapper->lock);
	const struct chain *chain = find_chain(mapper, elf_addr);
	bool found = chain && mapper->frames.items[chain->first].line;
	if (found) {
		symbol_answer_set(answer, NULL, 0, 0, 0);
		answer->frame_count = chain->count;
		memcpy(answer->frames, &mapper->frames.items[chain->first],
		       chain->count * sizeof(struct symbol_frame));
	}
	pthread_mutex_unlock(&mapper->lock);
	return found;
}

static const char *addr2line_problem(struct provider *provider)
{
	struct addr2line *mapper = (struct addr2line *)provider;
	pthread_mutex_lock(&mapper->lock);
	bool broken = mapper->broken;
	pthread_mutex_unlock(&mapper->lock);
	return broken ? "addr2line gave up on it" : NULL;
}

static void addr2line_free(struct provider *provider)
{
	struct addr2line *mapper = (struct addr2line *)provider;
	child_stop(&mapper->child);
	interner_fini(&mapper->strings);
	vec_fini(&mapper->frames);
	vec_fini(&mapper->chains);
	id_map_fini(&mapper->chain_by_addr);
	free(mapper);
}

struct error *addr2line_provider_open(struct module *module, struct provider **out)
{
	static const struct provider_ops ops = {.name = "addr2line",
						.lookup = addr2line_lookup,
						.problem = addr2line_problem,
						.free = addr2line_free};
	*out = NULL;
	const struct elf_image *image = module_debug_image(module) ?: module_image(module);
	if (!debug_file_has_dwarf(image))
		return NULL;
	struct addr2line *mapper = calloc(1, sizeof(*mapper));
	if (!mapper)
		return error_no_memory();
	mapper->provider.ops = &ops;
	pthread_mutex_init(&mapper->lock, NULL);
	const char *const argv[] = {"addr2line", "-a", "-f", "-i", "-e", image->path, NULL};
	struct error *err = child_start(&mapper->child, argv);
	if (err)
		addr2line_free(&mapper->provider);
	else
		*out = &mapper->provider;
	return err;
}
