#include "runtimes/python/code.h"

#include "base/text/text.h"
#include "runtimes/python/objects.h"

enum {
	LONGEST_TABLE = 4 << 20,
	MOST_KEPT_LINES = 2 << 20,
	MOST_KEPT_CODES = 1 << 17,
	REFERENCE_TAGS = 3, // the low bits of a reference on the interpreter's stack
	CODE_UNIT = 2,
};

static void forget_codes(struct python_codes *codes)
{
	vec_fini(&codes->known);
	vec_fini(&codes->lines);
	id_map_fini(&codes->by_fingerprint);
}

void python_codes_fini(struct python_codes *codes)
{
	forget_codes(codes);
	buffer_fini(&codes->name);
	buffer_fini(&codes->file);
	buffer_fini(&codes->table);
}

void python_codes_begin(struct python_codes *codes)
{
	codes->code_type = codes->latest_addr = 0;
}

static bool is_code(struct python_codes *codes, const struct python_offsets *at,
		    struct remote_memory *memory, uint64_t object)
{
	uint64_t type = remote_word(memory, object + at->ob_type);
	if (type && type == codes->code_type)
		return true;
	char name[sizeof("code")];
	remote_read(memory, remote_word(memory, type + at->tp_name), name, sizeof(name));
	codes->code_type = memcmp(name, "code", sizeof(name)) == 0 ? type : 0;
	return codes->code_type;
}

/* Makes the object whose name and file have just been read the latest. */
static bool learn_code(struct python_codes *codes, const struct python *python,
		       struct script_walk *walk, uint64_t object, uint64_t fingerprint)
{
	const struct python_layout *layout = &python->layout;
	struct remote_memory *memory = &walk->memory;
	if (codes->lines.count > MOST_KEPT_LINES || codes->known.count > MOST_KEPT_CODES)
		forget_codes(codes);
	struct python_code code = {
		.function = NO_INDEX,
		.first_line = remote_number(memory, object + layout->at.firstlineno, sizeof(int)),
		.lines_at = codes->lines.count};
	python_read_bytes(layout, memory, remote_word(memory, object + layout->at.linetable),
			  LONGEST_TABLE, &codes->table);
	if (memory->failed)
		return false;
	struct script_function function = {buffer_text(&codes->name), buffer_text(&codes->file),
					   code.first_line};
	bool is_kept = function.name && function.file && !codes->table.failed &&
		       python_lines_decode(layout->minor, buffer_bytes(&codes->table),
					   code.first_line, &codes->lines);
	code.line_count = codes->lines.count - code.lines_at;
	// From 3.13, a call of a class runs through a shim that has its name for a file.
	if (is_kept &&
	    !(text_equal(function.name, "__init__") && text_equal(function.file, "__init__"))) {
		code.function = script_functions_add(python->base.functions, function);
		is_kept = code.function != NO_INDEX;
	}
	codes->latest = codes->known.count;
	walk->lacks_memory |= !is_kept || !vec_push(&codes->known, code) ||
			      !id_map_set(&codes->by_fingerprint, fingerprint, codes->latest);
	return !walk->lacks_memory;
}

static const struct python_code *find_code(struct python_codes *codes, const struct python *python,
					   struct script_walk *walk, uint64_t object)
{
	const struct python_layout *layout = &python->layout;
	const struct python_offsets *at = &layout->at;
	struct remote_memory *memory = &walk->memory;
	if (object && object == codes->latest_addr)
		return &codes->known.items[codes->latest];
	codes->latest_addr = 0;
	if (!is_code(codes, at, memory, object))
		return NULL;
	python_read_text(layout, memory, remote_word(memory, object + at->qualname), &codes->name);
	python_read_text(layout, memory, remote_word(memory, object + at->filename), &codes->file);
	uint64_t parts[] = {
		layout->minor,
		hash_bytes(codes->name.data, codes->name.size),
		hash_bytes(codes->file.data, codes->file.size),
		remote_number(memory, object + at->firstlineno, sizeof(int)),
		remote_word(memory, object + at->linetable),
		at->bytecode ? remote_word(memory, object + at->ob_size) : 0,
	};
	if (memory->failed)
		return NULL;
	uint64_t fingerprint = hash_bytes(parts, sizeof(parts));
	codes->latest = id_map_get(&codes->by_fingerprint, fingerprint);
	if (codes->latest == NO_INDEX && !learn_code(codes, python, walk, object, fingerprint))
		return NULL;
	codes->latest_addr = object;
	return &codes->known.items[codes->latest];
}

/* In code units, and -1 before the first has begun. */
static int64_t find_instruction(const struct python_offsets *at, struct remote_memory *memory,
				uint64_t frame, uint64_t object)
{
	if (!at->bytecode)
		return (int32_t)remote_number(memory, frame + at->instruction, sizeof(int));
	// Without a global lock, each thread but the first runs a copy of its own.
	uint64_t copy = at->tlbc ? remote_number(memory, frame + at->tlbc_index, sizeof(int)) : 0;
	uint64_t start = copy ? remote_word(memory, remote_word(memory, object + at->tlbc) +
							    (1 + copy) * sizeof(uint64_t))
			      : object + at->bytecode;
	return (int64_t)(remote_word(memory, frame + at->instruction) - start) / CODE_UNIT;
}

bool python_push_frame(struct python_codes *codes, const struct python *python,
		       struct script_walk *walk, uint64_t frame)
{
	const struct python_offsets *at = &python->layout.at;
	struct remote_memory *memory = &walk->memory;
	uint64_t object = remote_word(memory, frame + at->executable) & ~(uint64_t)REFERENCE_TAGS;
	const struct python_code *code = find_code(codes, python, walk, object);
	if (!code || code->function == NO_INDEX)
		return code;
	int64_t instruction = find_instruction(at, memory, frame, object);
	// Code that a program has put together may have no lines at all.
	uint32_t line = instruction == -1  ? code->first_line
			: code->line_count ? python_lines_find(&codes->lines.items[code->lines_at],
							       code->line_count, instruction)
					   : 0;
	return !memory->failed && script_walk_push(walk, code->function, line);
}
