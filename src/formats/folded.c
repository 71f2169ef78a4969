#include "formats/folded.h"

#include "analysis/call_tree.h"
#include "base/decimal.h"
#include "base/escape.h"

/* Each group's name as a frame, followed by a semicolon. */
struct frame_names {
	struct buffer text;
	VEC(size_t) starts; // with one more at the end
};

static void frame_names_fini(struct frame_names *names)
{
	buffer_fini(&names->text);
	vec_fini(&names->starts);
}

static struct error *frame_names_init(struct frame_names *names, const struct groups *groups)
{
	if (!vec_resize(&names->starts, groups->list.count + 1ULL))
		return error_no_memory();
	for (uint32_t group = 0; group < groups->list.count; group++) {
		size_t start = names->text.size;
		escape_printable(&names->text, groups->list.items[group].name);
		// The format has no way to escape one.
		for (size_t at = start; at < names->text.size; at++)
			if (names->text.data[at] == ';')
				names->text.data[at] = ':';
		buffer_put_u8(&names->text, ';');
		names->starts.items[group + 1] = names->text.size;
	}
	return names->text.failed ? error_no_memory() : NULL;
}

struct error *folded_write(const struct view *view, FILE *stream)
{
	SCOPED(call_tree_fini) struct call_tree tree = {0};
	SCOPED(frame_names_fini) struct frame_names names = {0};
	SCOPED(buffer_fini) struct buffer line = {0};
	TRY(call_tree_init(&tree, view, GROUP_BY_FUNCTION));
	TRY(frame_names_init(&names, &tree.groups));
	for (struct call_walk walk = {&tree}; call_walk_next(&walk);) {
		const size_t *start = &names.starts.items[tree.nodes.items[walk.node].group];
		if (walk.leaving) {
			line.size -= start[1] - start[0];
			continue;
		}
		buffer_put(&line, names.text.data + start[0], start[1] - start[0]);
		if (line.failed)
			return error_no_memory();
		uint64_t self = call_tree_self(&tree, walk.node).weight;
		if (!self)
			continue;
		fwrite_unlocked(line.data, 1, line.size - 1, stream);
		putc_unlocked(' ', stream);
		decimal_write_unsigned(stream, self);
		putc_unlocked('\n', stream);
	}
	return NULL;
}
