/* Numbered pieces of an export, each escaped and laid out once and then only copied. Zeroed, it is
 * empty. Running out of memory is sticky, as in a buffer. */
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"
#include "base/io/buffer.h"

struct snippets {
	struct buffer text; // put the next one here
	VEC(size_t) ends;
};

static inline void snippets_fini(struct snippets *snippets)
{
	buffer_fini(&snippets->text);
	vec_fini(&snippets->ends);
}

/* Gives the next number, from 0, to what has been put into `text` since the last call. */
MUST_USE static inline struct error *snippets_add(struct snippets *snippets)
{
	return buffer_room(&snippets->text, 1) && !snippets->text.failed &&
			       vec_push(&snippets->ends, snippets->text.size)
		       ? NULL
		       : error_no_memory();
}

static inline struct bytes snippets_at(const struct snippets *snippets, size_t number)
{
	size_t start = number ? snippets->ends.items[number - 1] : 0;
	return (struct bytes){snippets->text.data + start, snippets->ends.items[number] - start};
}

static inline void snippets_copy(const struct snippets *snippets, size_t number, struct buffer *out)
{
	struct bytes snippet = snippets_at(snippets, number);
	buffer_put(out, snippet.data, snippet.size);
}
