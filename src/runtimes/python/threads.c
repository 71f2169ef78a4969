#include "runtimes/python/threads.h"

#include "runtimes/python/frames.h"

enum { REMEMBERED_THREADS = 4096, MOST_STATES = 1 << 15 };

struct python_cache {
	struct python_codes codes;
	struct known_thread {
		uint32_t tid;
		uint64_t state, thread_id;
	} threads[REMEMBERED_THREADS];
};

void python_free_cache(void *cache)
{
	python_codes_fini(&((struct python_cache *)cache)->codes);
	free(cache);
}

static enum anchor_place locate_state(const struct python *python, struct script_walk *walk,
				      uint64_t state)
{
	uint64_t anchor = python_first_anchor(python, &walk->memory, state);
	// It may have been freed, or be another thread's and changing.
	bool is_read = anchor && !walk->memory.failed;
	walk->memory.failed = false;
	return is_read ? script_walk_locate(walk, anchor) : ANCHOR_ELSEWHERE;
}

static uint64_t read_thread_id(const struct python *python, struct script_walk *walk,
			       uint64_t state)
{
	return remote_word(&walk->memory, state + python->layout.at.thread_id);
}

static uint64_t first_interpreter(const struct python *python, struct script_walk *walk)
{
	return remote_word(&walk->memory, walk->bias + python->state_elf_addr +
						  python->layout.at.interpreters_head);
}

static bool lacks_run(const struct python *python, struct script_walk *walk)
{
	if (!script_walk_lacks_run(walk, true))
		return false;
	bool has_several = remote_word(&walk->memory, first_interpreter(python, walk) +
							      python->layout.at.interpreter_next);
	return script_walk_lacks_run(walk, has_several);
}

/* Walks the thread's states, other than one that has been, until nothing is missing. */
static bool search(const struct python *python, struct script_walk *walk, uint64_t walked,
		   struct known_thread *known)
{
	const struct python_offsets *at = &python->layout.at;
	struct python_cache *cache = walk->cache;
	struct remote_memory *memory = &walk->memory;
	uint64_t interpreter = first_interpreter(python, walk);
	for (size_t steps = 0; interpreter && steps < MOST_STATES; steps++) {
		uint64_t state = remote_word(memory, interpreter + at->threads_head);
		for (; state && steps < MOST_STATES; steps++) {
			if (state != walked &&
			    locate_state(python, walk, state) == ANCHOR_IN_STACK) {
				if (!python_walk_frames(&cache->codes, python, walk, state))
					return false;
				*known = (struct known_thread){walk->tid, state,
							       read_thread_id(python, walk, state)};
				if (!lacks_run(python, walk))
					return true;
			}
			state = remote_word(memory, state + at->thread_next);
		}
		interpreter = remote_word(memory, interpreter + at->interpreter_next);
	}
	return true;
}

bool python_read_thread(const struct interpreter *interpreter, struct script_walk *walk)
{
	const struct python *python = (const struct python *)interpreter;
	struct python_cache *cache = walk->cache = walk->cache ?: calloc(1, sizeof(*cache));
	walk->lacks_memory = !cache;
	if (!cache)
		return false;
	python_codes_begin(&cache->codes);

	// Beyond a cut the anchors prove nothing, so there it must be the state that it was.
	struct known_thread *known = &cache->threads[walk->tid % REMEMBERED_THREADS];
	enum anchor_place place = known->tid == walk->tid ? locate_state(python, walk, known->state)
							  : ANCHOR_ELSEWHERE;
	bool is_own = place == ANCHOR_IN_STACK ||
		      (place == ANCHOR_BEYOND_CUT &&
		       read_thread_id(python, walk, known->state) == known->thread_id);
	if (is_own && !python_walk_frames(&cache->codes, python, walk, known->state))
		return false;
	return !lacks_run(python, walk) || search(python, walk, is_own ? known->state : 0, known);
}
