#include "process/unwind_entry.h"

#include "base/containers/hash.h"
#include "binary/elf_arch.h"

/* From a trampoline's first instruction to the end of its call. */
#define LONGEST_TRAMPOLINE 48

/* A memo is the last address and the length of a range, and then what was found in it. */
#define DISTANCE_BITS 6
#define FINDING_BITS (DISTANCE_BITS + 1)
#define NOT_TAKEN ((1U << DISTANCE_BITS) - 1)

static uint64_t search(const struct elf_image *image, uint64_t last, unsigned length)
{
	const struct fiber_analysis *fibers = elf_image_arch(image)->fibers;
	struct references found = {0};

	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type == PT_LOAD && segment->flags & PF_X)
			fibers->find_references(elf_image_bytes_at(image, segment->elf_addr),
						segment->elf_addr, last - length, last, &found);
	}
	return found.has_call << DISTANCE_BITS |
	       (found.last_taken ? last - found.last_taken : NOT_TAKEN);
}

static struct references find_references(struct entry_memos *memos, const struct elf_image *image,
					 uint64_t last, unsigned length)
{
	uint64_t key = last << DISTANCE_BITS | length;
	_Atomic uint64_t *memo = &memos->findings[hash_u64(key) % ENTRY_MEMO_COUNT];
	uint64_t finding = *memo;

	if (finding >> FINDING_BITS != key)
		*memo = finding = key << FINDING_BITS | search(image, last, length);

	unsigned distance = finding & NOT_TAKEN;
	return (struct references){.last_taken = distance == NOT_TAKEN ? 0 : last - distance,
				   .has_call = finding >> DISTANCE_BITS & 1};
}

enum entry_kind unwind_entry_kind(struct entry_memos *memos, const struct elf_image *image,
				  struct analyzer *analyzer, struct code_place place,
				  const struct unwind_rule *rule)
{
	const struct fiber_analysis *fibers = place.arch->fibers;
	enum entry_kind kind = fibers->entry_kind(analyzer, &place, rule);

	// A trampoline may be a mere label, or stripped. But its maker has to take its address.
	if (kind == ENTRY_NONE && !rule && place.is_return && place.pc > LONGEST_TRAMPOLINE) {
		place.function_start =
			find_references(memos, image, place.pc - 1, LONGEST_TRAMPOLINE).last_taken;
		if (fibers->entry_kind(analyzer, &place, NULL) == ENTRY_TRAMPOLINE)
			kind = ENTRY_TRAMPOLINE;
	}
	if (kind < ENTRY_UNCALLED ||
	    !find_references(memos, image, place.function_start, 0).has_call)
		return kind;
	return kind == ENTRY_UNCALLED ? ENTRY_CALLED : ENTRY_NONE;
}
