#include "process/unwinder.h"

#include "base/containers/hash.h"
#include "base/containers/id_map.h"
#include "binary/elf_arch.h"
#include "process/address_space.h"
#include "process/unwind_generated.h"
#include "process/unwind_module.h"
#include "symbols/module.h"
#include "unwind/unwind.h"

/* The unwind tables of all modules, which an unwinder shares with its siblings. */
struct table_set {
	pthread_mutex_t lock;
	VEC(struct unwind_module *) modules;
	struct id_map places; // by the address of the struct module
};

struct unwinder {
	struct table_set own_tables, *tables;
	struct unwind_workspace *workspace;
	struct analyzer *analyzer;
	struct unwind_generated generated;

	// Of the sample in hand.
	const struct address_space *space;
	struct unwind_source source;
	bool lacks_memory;
};

static struct unwind_module *find_or_add(struct table_set *set, struct module *module)
{
	uint32_t place = id_map_get(&set->places, (uintptr_t)module);
	if (place != NO_INDEX)
		return set->modules.items[place];
	AUTO(free) struct unwind_module *tables = calloc(1, sizeof(*tables));
	if (!tables || !vec_reserve(&set->modules, 1) ||
	    !id_map_set(&set->places, (uintptr_t)module, set->modules.count))
		return NULL;
	tables->module = module;
	return set->modules.items[set->modules.count++] = TAKE(tables);
}

/* Refuses with the reason why a stack cannot go on through the mapping. */
static struct unwind_module *find_tables(struct unwinder *unwinder, const struct mapping *mapping,
					 enum stack_end *refusal)
{
	*refusal = STACK_CUT_NO_FILE;
	if (!mapping->module)
		return NULL;

	const struct elf_image *image = module_image(mapping->module);
	*refusal = image->is_64bit ? STACK_CUT_NO_TABLES : STACK_CUT_32_BIT;
	if (elf_image_arch(image) != unwinder->generated.arch)
		return NULL;

	pthread_mutex_lock(&unwinder->tables->lock);
	struct unwind_module *tables = find_or_add(unwinder->tables, mapping->module);
	pthread_mutex_unlock(&unwinder->tables->lock);
	unwinder->lacks_memory |= !tables;
	return tables;
}

static uint32_t ask(void *context, enum unwind_question question, uint64_t runtime_addr,
		    union unwind_answer *out)
{
	struct unwinder *unwinder = context;
	bool is_return = unwind_asks_of_return(question);
	const struct mapping *mapping =
		address_space_find(unwinder->space, runtime_addr - is_return);
	enum stack_end refusal = STACK_CUT_UNMAPPED;

	if (mapping && mapping->is_anonymous) {
		unwind_generated_ask(&unwinder->generated, unwinder->analyzer, question,
				     runtime_addr, out);
		return unwinder->source.brief_tag;
	}

	struct unwind_module *tables = mapping ? find_tables(unwinder, mapping, &refusal) : NULL;
	if (tables) {
		unwind_module_ask(tables, unwinder->analyzer, question,
				  runtime_addr - mapping->bias, out);
		return unwinder->source.lasting_tag;
	}
	if (question == ASK_RULE || question == ASK_CALLER_RULE)
		out->rule = rule_end(refusal);
	return UNWIND_NO_TAG;
}

static bool find_row(void *context, uint64_t runtime_addr, struct unwind_row *out)
{
	struct unwinder *unwinder = context;
	const struct mapping *mapping = address_space_find(unwinder->space, runtime_addr);
	enum stack_end refusal;

	if (mapping && mapping->is_anonymous)
		return unwind_generated_find_row(&unwinder->generated, runtime_addr, out);

	struct unwind_module *tables = mapping ? find_tables(unwinder, mapping, &refusal) : NULL;
	return tables && unwind_module_find_row(tables, runtime_addr - mapping->bias, out);
}

struct error *unwinder_new(struct unwinder **out)
{
	AUTO(unwinder_free) struct unwinder *unwinder = calloc(1, sizeof(*unwinder));
	if (!unwinder || !(unwinder->analyzer = analyzer_new()))
		return error_no_memory();
	unwinder->tables = &unwinder->own_tables;
	TRY(unwind_workspace_new(&unwinder->workspace));
	unwinder->source =
		(struct unwind_source){.ask = ask, .find_row = find_row, .context = unwinder};
	*out = TAKE(unwinder);
	return NULL;
}

void unwinder_share_tables(struct unwinder *unwinder, const struct unwinder *sibling)
{
	unwinder->tables = sibling->tables;
}

void unwinder_forget_module(struct unwinder *unwinder, const struct module *module)
{
	struct table_set *set = unwinder->tables;
	pthread_mutex_lock(&set->lock);
	uint32_t place = id_map_get(&set->places, (uintptr_t)module);
	// The key is there already, so this cannot fail.
	if (place != NO_INDEX && id_map_set(&set->places, (uintptr_t)module, NO_INDEX)) {
		unwind_module_fini(set->modules.items[place]);
		free(TAKE(set->modules.items[place]));
	}
	pthread_mutex_unlock(&set->lock);
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	vec_each(tables, &unwinder->own_tables.modules) {
		if (*tables)
			unwind_module_fini(*tables);
		free(*tables);
	}
	vec_fini(&unwinder->own_tables.modules);
	id_map_fini(&unwinder->own_tables.places);
	analyzer_free(unwinder->analyzer);
	unwind_workspace_free(unwinder->workspace);
	free(unwinder);
}

/* A signature takes the bits above those of an address, whose number the kernel's configuration
 * sets: 39, 42, 47, 48 or 52. The loader and the vDSO lie near the top. */
static uint64_t find_address_mask(const struct address_space *space)
{
	enum { FEWEST_BITS = 39, MOST_BITS = 52 };
	uint64_t last = space->mappings.count ? vec_last(&space->mappings)->end - 1 : 0;

	return UINT64_MAX >>
	       MAX(__builtin_clzll(last | UINT64_C(1) << (FEWEST_BITS - 1)), 64 - MOST_BITS);
}

struct error *unwinder_unwind(struct unwinder *unwinder, const struct address_space *space,
			      const struct unwind_registers *registers,
			      const struct unwind_memory *memory, struct unwind_stack *out)
{
	uint64_t version = unwind_generated_begin(&unwinder->generated, space, registers);

	// The low bits keep the two kinds of tag apart, and both from UNWIND_NO_TAG.
	unwinder->source.lasting_tag = space->generation << 1 | 1;
	unwinder->source.brief_tag = hash_pair(space->generation, version) << 2 | 2;
	unwinder->space = space;
	if (registers->arch == ARCH_AARCH64)
		unwinder->source.address_mask = find_address_mask(space);
	TRY(unwind(unwinder->workspace, &unwinder->source, registers, memory, out));
	return unwinder->lacks_memory ? error_no_memory() : NULL;
}
