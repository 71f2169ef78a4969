#include "process/unwind_generated.h"

#include <sys/uio.h>

#include "base/clock.h"
#include "base/containers/hash.h"
#include "process/address_space.h"
#include "process/jit_code.h"

#define ANSWER_LIFETIME (200 * NS_PER_MS)

static void copy_page(int pid, struct generated_page *page)
{
	struct iovec local = {page->bytes, sizeof(page->bytes)};
	struct iovec remote[] = {
		{(void *)page->addr, GENERATED_PAGE_SIZE},
		{(void *)(page->addr + GENERATED_PAGE_SIZE), GENERATED_PAGE_OVERLAP},
	};
	ssize_t size = pid ? process_vm_readv(pid, &local, 1, remote, COUNT_OF(remote), 0) : 0;

	page->size = MAX(size, 0);
}

static struct bytes read_code(void *context, uint64_t runtime_addr)
{
	struct unwind_generated *generated = context;
	uint64_t offset = runtime_addr % GENERATED_PAGE_SIZE;
	unsigned slot = runtime_addr / GENERATED_PAGE_SIZE % GENERATED_PAGE_COUNT;
	struct generated_page *page = &generated->pages[slot];

	if (!(generated->valid_pages >> slot & 1) || page->addr != runtime_addr - offset) {
		page->addr = runtime_addr - offset;
		copy_page(generated->space->pid, page);
		generated->valid_pages |= 1U << slot;
	}
	return bytes_slice((struct bytes){page->bytes, page->size}, offset, page->size - offset);
}

uint64_t unwind_generated_begin(struct unwind_generated *generated,
				const struct address_space *space,
				const struct unwind_registers *sampled)
{
	generated->space = space;
	generated->arch = arch_of(sampled->arch);
	generated->valid_pages = 0;

	// Once the process is gone, old answers are the best that its last samples can get.
	if (generated->epoch_end && clock_now() > generated->epoch_end &&
	    read_code(generated, sampled->value[ARCH_PC]).size) {
		generated->epoch++;
		generated->epoch_end = 0;
	}
	return generated->epoch + (space->jit ? space->jit->pieces_born : 0);
}

/* Gives the address that the entry knows the code by. */
static bool find_fde(struct unwind_generated *generated, uint64_t runtime_addr, struct cfi_fde *fde,
		     uint64_t *table_addr)
{
	const uint64_t any_start = GENERATED_PAGE_SIZE; // the code may have moved since
	const struct jit_code *jit = generated->space->jit;
	const struct jit_piece *piece = jit ? jit_code_find(jit, runtime_addr) : NULL;

	if (!piece || !piece->eh_frame.size ||
	    !jit_code_matches(jit, piece, runtime_addr, read_code(generated, runtime_addr)))
		return false;

	const struct cfi_sections sections = {
		.format = CFI_EH_FRAME,
		.address_size = ARCH_WORD_SIZE,
		.frames = piece->eh_frame,
		.frames_addr = any_start + roundup(piece->end - piece->start, 8),
	};
	AUTO(cfi_table_free) struct cfi_table *table = NULL;
	error_free(cfi_table_new(&sections, &table));
	*table_addr = any_start + (runtime_addr - piece->start);
	return cfi_find_fde(table, *table_addr, fde);
}

static struct unwind_rule find_rule(struct unwind_generated *generated, struct analyzer *analyzer,
				    const struct code_place *place)
{
	struct cfi_fde fde;
	uint64_t table_addr;

	if (find_fde(generated, place->pc - place->is_return, &fde, &table_addr))
		return rule_from_fde(place->arch, &fde, table_addr);

	struct bytes code = read_code(generated, place->pc);
	uint64_t hash = hash_pair(hash_bytes(code.data, MIN(code.size, GENERATED_PAGE_OVERLAP)),
				  place->pc << 1 | place->is_return);
	struct generated_guess *guess = &generated->guesses[hash % GENERATED_GUESS_COUNT];
	if (guess->code_hash != hash) {
		*guess = (struct generated_guess){hash, place->arch->guess_rule(analyzer, place)};
		guess->rule.flags |= RULE_GENERATED;
	}
	return guess->rule;
}

void unwind_generated_ask(struct unwind_generated *generated, struct analyzer *analyzer,
			  enum unwind_question question, uint64_t runtime_addr,
			  union unwind_answer *out)
{
	const struct code_reader code = {read_code, generated};
	const struct code_place place = {.arch = generated->arch,
					 .code = &code,
					 .pc = runtime_addr,
					 .is_return = question == ASK_CALLER_RULE,
					 .is_generated = true};

	if (!generated->epoch_end)
		generated->epoch_end = clock_now() + ANSWER_LIFETIME;
	if (question == ASK_RETURN_SITE) {
		out->site = generated->arch->return_site(&code, runtime_addr);
		out->site.kind = MAX(out->site.kind, RETURN_SITE_GENERATED);
	} else if (question == ASK_RULE || question == ASK_CALLER_RULE) {
		out->rule = find_rule(generated, analyzer, &place);
	}
}

bool unwind_generated_find_row(struct unwind_generated *generated, uint64_t runtime_addr,
			       struct unwind_row *out)
{
	struct cfi_fde fde;
	uint64_t table_addr;

	return find_fde(generated, runtime_addr, &fde, &table_addr) &&
	       unwind_row_find(generated->arch, &fde, table_addr, out);
}
