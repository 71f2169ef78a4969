#include "arch/explorer.h"

#include <string.h>

#include "base/containers/hash.h"

#define MAX_INSTRUCTIONS 8000

/* False if the address was seen before, or if there is no room to tell. */
static bool mark_seen(struct explorer *explorer, uint64_t addr)
{
	if (explorer->seen_count == EXPLORER_SEEN_SLOTS / 2)
		return false;

	size_t slot = hash_u64(addr) % EXPLORER_SEEN_SLOTS;
	for (; explorer->seen[slot]; slot = (slot + 1) % EXPLORER_SEEN_SLOTS)
		if (explorer->seen[slot] == addr + 1)
			return false;
	explorer->seen[slot] = addr + 1;
	explorer->seen_count++;
	return true;
}

static void queue(struct explorer *explorer, const struct path *path, uint64_t addr, bool is_urgent)
{
	if (explorer->path_count == EXPLORER_MAX_PATHS)
		return;
	if (is_urgent)
		explorer->first_path = (explorer->first_path - 1) % EXPLORER_MAX_PATHS;

	unsigned index = explorer->first_path + (is_urgent ? 0 : explorer->path_count);
	explorer->paths[index % EXPLORER_MAX_PATHS] = (struct path){addr, path->frame};
	explorer->path_count++;
}

static bool take_path(struct explorer *explorer, struct path *out)
{
	while (explorer->path_count) {
		const struct path *next = &explorer->paths[explorer->first_path];

		explorer->first_path = (explorer->first_path + 1) % EXPLORER_MAX_PATHS;
		explorer->path_count--;
		if (mark_seen(explorer, next->addr)) {
			*out = *next;
			return true;
		}
	}
	return false;
}

/* Runs one instruction. False if the path ends, or has been queued for later. */
static bool advance(struct explorer *explorer, const struct code_place *place, struct path *path,
		    const struct instruction *instruction)
{
	place->arch->execute(&path->frame, instruction);
	path->addr += instruction->size;

	switch (instruction->operation) {
	case OPERATION_JUMP:
		path->addr += instruction->offset;
		return mark_seen(explorer, path->addr);
	case OPERATION_BRANCH:
		queue(explorer, path, path->addr + instruction->offset, true);
		return path->addr != place->function_end && mark_seen(explorer, path->addr);
	case OPERATION_CALL:
		if (place->is_generated)
			return true;
		if (path->addr != place->function_end)
			queue(explorer, path, path->addr, false);
		return false;
	case OPERATION_DISPATCH:
		if (explorer->flags & EXPLORE_CASES && !path->frame.has_released &&
		    path->addr != place->function_end)
			queue(explorer, path, path->addr, false);
		return false;
	case OPERATION_RETURN:
	case OPERATION_STOP:
		return false;
	default:
		return path->addr != place->function_end;
	}
}

static uint64_t registers_lost_in_call(const struct arch *arch, unsigned flags)
{
	if (flags & EXPLORE_TRUST_CALLS)
		return REGISTER_BIT(arch->result_register) |
		       (arch_has_link_register(arch) ? REGISTER_BIT(arch->link_register) : 0);
	return (REGISTER_BIT(arch->register_count) - 1) &
	       ~(arch->preserved_mask | REGISTER_BIT(ARCH_SP) | REGISTER_BIT(ARCH_PC));
}

bool explore(struct explorer *explorer, const struct code_place *place, uint64_t start,
	     unsigned flags, path_visitor *visit, void *context)
{
	struct path path = {.addr = start};

	frame_state_init(&path.frame, registers_lost_in_call(place->arch, flags));
	if (flags & EXPLORE_AFTER_CALL)
		frame_state_execute(&path.frame,
				    &(struct instruction){.operation = OPERATION_CALL});
	explorer->flags = flags;
	explorer->first_path = explorer->path_count = explorer->seen_count = 0;
	memset(explorer->seen, 0, sizeof(explorer->seen));
	for (int count = 0; count < MAX_INSTRUCTIONS; count++) {
		struct instruction instruction = place->arch->decode(
			explorer->analyzer, code_read(place->code, path.addr), path.addr);

		if (visit(context, &path, &instruction))
			return true;
		if (!advance(explorer, place, &path, &instruction) && !take_path(explorer, &path))
			break;
	}
	return false;
}
