#include "runtimes/tail_calls/call_targets.h"

#include "arch/plt_stubs.h"
#include "binary/elf_arch.h"
#include "symbols/by_name.h"
#include "symbols/got_slots.h"
#include "symbols/module.h"

struct module_tables {
	struct cfi_table *functions;
	struct got_slots slots;
	bool has_slots;
};

void call_targets_fini(struct call_targets *targets)
{
	id_table_each(struct module_tables, tables, &targets->modules) {
		cfi_table_free(tables->functions);
		got_slots_fini(&tables->slots);
		free(tables);
	}
	id_table_fini(&targets->modules);
}

bool code_addr_of(const struct address_space *space, uint64_t runtime_addr, struct code_addr *out)
{
	const struct mapping *mapping = address_space_find(space, runtime_addr);
	if (!mapping || !mapping->module)
		return false;
	*out = (struct code_addr){mapping->module, mapping->module_id,
				  runtime_addr - mapping->bias};
	return code_addr_arch(*out);
}

const struct arch *code_addr_arch(struct code_addr addr)
{
	return elf_image_arch(module_image(addr.module));
}

bool code_addr_is_in_plt(struct code_addr addr)
{
	return elf_image_plt_at(module_image(addr.module), addr.elf_addr);
}

static struct module_tables *tables_of(struct call_targets *targets, struct code_addr addr)
{
	struct module_tables *tables = id_table_get(&targets->modules, addr.module_id);
	if (tables)
		return tables;
	tables = id_table_add(&targets->modules, addr.module_id, sizeof(*tables));
	targets->lacks_memory |= !tables;
	// A file without tables just has no tail calls that we can find.
	if (tables)
		error_free(cfi_table_open(module_image(addr.module), CFI_EH_FRAME,
					  &tables->functions));
	return tables;
}

bool call_targets_function_at(struct call_targets *targets, struct code_addr addr,
			      struct code_function *out)
{
	const struct module_tables *tables = tables_of(targets, addr);
	if (!tables || !cfi_find_fde(tables->functions, addr.elf_addr, &out->fde))
		return false;
	out->start = addr;
	out->start.elf_addr = out->fde.start;
	return true;
}

static bool find_definition(const struct address_space *space, const char *name,
			    const struct module *likely, struct code_addr *out)
{
	const struct module *previous = NULL;
	size_t definitions = 0;
	bool is_certain = false;
	vec_each(mapping, &space->mappings) {
		struct named_symbol symbol;
		if (!mapping->module || mapping->module == previous ||
		    !symbol_find_exported(module_image(mapping->module), name, &symbol))
			continue;
		previous = mapping->module;
		*out = (struct code_addr){mapping->module, mapping->module_id, symbol.elf_addr};
		is_certain = !symbol.is_uncertain;
		if (mapping->module == likely)
			return is_certain;
		definitions++;
	}
	return is_certain && definitions == 1;
}

bool call_targets_follow(struct call_targets *targets, const struct address_space *space,
			 struct code_addr from, struct transfer transfer,
			 const struct module *likely, struct code_addr *out)
{
	const struct elf_image *image = module_image(from.module);
	*out = (struct code_addr){from.module, from.module_id, transfer.target};
	if (transfer.kind == TRANSFER_COMPUTED)
		return false;
	if (transfer.kind == TRANSFER_DIRECT) {
		if (!code_addr_is_in_plt(*out))
			return true;
		struct plt_stub stub = plt_arch_of(image->machine)
					       ->decode(elf_image_bytes_at(image, transfer.target),
							transfer.target, 0);
		transfer.target = stub.kind == STUB_BY_SLOT ? stub.target : 0;
	}
	struct module_tables *tables = tables_of(targets, from);
	if (!tables)
		return false;
	if (!tables->has_slots)
		targets->lacks_memory |= !got_slots_read(image, &tables->slots);
	tables->has_slots = true;
	uint32_t row = id_map_get(&tables->slots.by_addr, transfer.target);
	if (row == NO_INDEX)
		return false;
	const struct got_slot *slot = &tables->slots.list.items[row];
	out->elf_addr = slot->elf_addr;
	return slot->name ? find_definition(space, slot->name, likely, out) : slot->elf_addr;
}
