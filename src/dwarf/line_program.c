#include "dwarf/line_program.h"

#include <inttypes.h>

#include "base/containers/sort.h"

/* A run of rows with rising addresses. The last one only marks its end. */
struct sequence {
	uint64_t start;
	uint32_t first_row, row_count;
};

struct line_builder {
	const struct line_header *header;
	bool *file_is_used;
	VEC(uint64_t) starts;
	VEC(struct source_position) positions;
	VEC(struct sequence) sequences;
	uint32_t first_row; // of the sequence being read
	bool out_of_memory;
};

struct line_state {
	uint64_t addr;
	struct source_position position;
};

static const struct source_position gap = {.file = NO_FILE};

static void line_builder_fini(struct line_builder *builder)
{
	vec_fini(&builder->starts);
	vec_fini(&builder->positions);
	vec_fini(&builder->sequences);
}

/* Of the rows at one address the last counts, so it replaces the others. */
static inline void put_row(struct line_builder *builder, uint64_t addr,
			   struct source_position position)
{
	uint32_t count = builder->starts.count;
	count -= count > builder->first_row && builder->starts.items[count - 1] == addr;
	if (UNLIKELY(count == builder->starts.capacity || count == builder->positions.capacity) &&
	    (!vec_reserve(&builder->starts, 1024) || !vec_reserve(&builder->positions, 1024))) {
		builder->out_of_memory = true;
		return;
	}
	builder->starts.items[count] = addr;
	builder->positions.items[count] = position;
	builder->starts.count = builder->positions.count = count + 1;
}

static void end_sequence(struct line_builder *builder, uint64_t addr)
{
	put_row(builder, addr, gap);
	if (builder->out_of_memory)
		return;
	struct sequence sequence = {builder->starts.items[builder->first_row], builder->first_row,
				    builder->starts.count - builder->first_row};
	const struct dwarf_unit *unit = builder->header->unit;
	if (sequence.row_count > 1 && dwarf_file_has_code_at(unit->file, sequence.start) &&
	    !dwarf_unit_is_shadowed(unit, sequence.start, addr)) {
		builder->out_of_memory = !vec_push(&builder->sequences, sequence);
		builder->first_row = builder->starts.count;
	}
	builder->starts.count = builder->positions.count = builder->first_row;
}

static struct line_state initial_state(const struct line_header *header)
{
	return (struct line_state){.position = {.line = 1, .file = line_file_number(header, 1)}};
}

static inline void run_extended(struct line_builder *builder, struct cursor *program,
				struct line_state *state)
{
	struct cursor c = cursor_sub(program, cursor_uleb(program));
	uint64_t addr;
	switch (cursor_u8(&c)) {
	case DW_LNE_end_sequence:
		end_sequence(builder, state->addr);
		*state = initial_state(builder->header);
		break;
	case DW_LNE_set_address:
		addr = cursor_le(&c, cursor_left(&c));
		// Assembly that switches sections can go back without ending its sequence.
		if (addr < state->addr)
			end_sequence(builder, state->addr);
		state->addr = addr;
		break;
	case DW_LNE_set_discriminator:
		state->position.discriminator = cursor_uleb(&c);
		break;
	default:
		break;
	}
}

static inline void run_standard(const struct line_header *header, uint8_t opcode, struct cursor *c,
				struct line_state *state)
{
	uint64_t operand;
	switch (opcode) {
	case DW_LNS_advance_pc:
		state->addr += cursor_uleb(c) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		state->position.line += (uint32_t)cursor_sleb(c);
		break;
	case DW_LNS_set_file:
		state->position.file = line_file_number(header, cursor_uleb(c));
		break;
	case DW_LNS_set_column:
		operand = cursor_uleb(c);
		state->position.column = operand <= UINT16_MAX ? operand : 0;
		break;
	case DW_LNS_negate_stmt:
		break;
	case DW_LNS_const_add_pc:
		state->addr += (UINT8_MAX - header->opcode_base) / header->line_range *
			       header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		state->addr += cursor_le16(c);
		break;
	default:
		for (operand = header->operand_counts[opcode - 1]; operand && !c->failed; operand--)
			cursor_uleb(c);
	}
}

/* False if the program is damaged. */
static bool run(struct line_builder *builder)
{
	const struct line_header header = *builder->header;
	// Divides any byte by line_range, which saves a division for each row.
	const uint32_t reciprocal = (1 << 16) / header.line_range + 1;
	struct line_state state = initial_state(&header);
	struct cursor c = header.program;
	while (cursor_left(&c)) {
		uint8_t opcode = cursor_u8(&c);
		if (opcode >= header.opcode_base) {
			uint32_t special = opcode - header.opcode_base;
			uint32_t advance = special * reciprocal >> 16;
			state.addr += advance * header.instruction_size;
			state.position.line +=
				header.line_base + (special - advance * header.line_range);
		} else if (opcode == DW_LNS_extended) {
			run_extended(builder, &c, &state);
			continue;
		} else if (opcode != DW_LNS_copy) {
			run_standard(&header, opcode, &c, &state);
			continue;
		}
		put_row(builder, state.addr, state.position);
		state.position.discriminator = 0;
	}
	return !c.failed && builder->starts.count == builder->first_row;
}

/* Where sequences overlap, as those of functions that the linker folded do, the first is kept. */
static bool join_sequences(struct line_builder *builder, struct line_rows *out)
{
	struct shared_arena *shared = &builder->header->unit->file->store->shared;
	uint64_t *starts = shared_arena_alloc(shared, builder->starts.count * sizeof(*starts));
	struct source_position *positions =
		shared_arena_alloc(shared, builder->starts.count * sizeof(*positions));
	if (!starts || !positions ||
	    !sort_by_key(builder->sequences.items, builder->sequences.count,
			 sizeof(struct sequence)))
		return false;

	uint32_t count = 0;
	vec_each(sequence, &builder->sequences) {
		if (count && sequence->start < starts[count - 1])
			continue;
		count -= count && sequence->start == starts[count - 1];
		memcpy(starts + count, builder->starts.items + sequence->first_row,
		       sequence->row_count * sizeof(*starts));
		memcpy(positions + count, builder->positions.items + sequence->first_row,
		       sequence->row_count * sizeof(*positions));
		count += sequence->row_count;
	}
	for (uint32_t i = 0; i < count; i++)
		if (positions[i].file != NO_FILE)
			builder->file_is_used[positions[i].file] = true;
	*out = (struct line_rows){starts, positions, count};
	return true;
}

struct error *line_program_run(const struct line_header *header, bool *file_is_used,
			       struct line_rows *out)
{
	enum { MOST_MADE_OF_A_BYTE = sizeof(uint64_t) + sizeof(struct source_position) };
	if (!dwarf_store_spend(header->unit->file->store,
			       cursor_left(&header->program) * MOST_MADE_OF_A_BYTE))
		return error_new(ERROR_LIMIT, "too many lines");
	SCOPED(line_builder_fini)
	struct line_builder builder = {.header = header, .file_is_used = file_is_used};
	if (!run(&builder) && !builder.out_of_memory)
		return error_new(ERROR_DAMAGED, ".debug_line+0x%" PRIx64 ": damaged line program",
				 header->unit->line_offset.number);
	return builder.out_of_memory || !join_sequences(&builder, out) ? error_no_memory() : NULL;
}
