#include "runtimes/python/python.h"

#include <stdio.h>

#include "arch/registers.h"
#include "base/io/cursor.h"
#include "runtimes/python/names.h"
#include "runtimes/python/threads.h"
#include "symbols/by_name.h"

enum { FINAL_RELEASE = 0xf0, VERSION_3_10 = 0x030a0000 | FINAL_RELEASE };

/* As PY_VERSION_HEX, or 0. The symbol came with 3.11, and the function with 3.10. */
static uint32_t version_of(const struct elf_image *image)
{
	struct named_symbol symbol;
	if (!symbol_find(image, "Py_Version", &symbol))
		return symbol_find(image, "Py_NewRef", &symbol) ? VERSION_3_10 : 0;
	struct cursor value = cursor_over(elf_image_bytes_at(image, symbol.elf_addr));
	return cursor_le32(&value);
}

static void describe(struct python *python, const struct elf_image *image)
{
	uint32_t version = version_of(image);
	unsigned major = version >> 24, minor = version >> 16 & 0xff;
	bool is_final = (version & 0xff) == FINAL_RELEASE;
	snprintf(python->base.title, sizeof(python->base.title), "an old or stripped Python");
	if (version)
		snprintf(python->base.title, sizeof(python->base.title), "%sPython %u.%u",
			 is_final ? "" : "a preview of ", major, minor);
	struct named_symbol state, evaluator;
	if (major != 3 || !is_final || !image->is_64bit || image->machine != HOST_ELF_MACHINE ||
	    !symbol_find(image, "_PyRuntime", &state) ||
	    !symbol_find(image, PYTHON_EVALUATOR, &evaluator))
		return;
	python->state_elf_addr = state.elf_addr;
	python->base.evaluator =
		(struct address_range){evaluator.elf_addr, evaluator.elf_addr + evaluator.size};
	python->base.is_known = python_layout_find(minor, elf_image_bytes_at(image, state.elf_addr),
						   &python->layout);
}

static struct error *python_open(const struct elf_image *image, struct interpreter **out)
{
	// A program that embeds it need export nothing, but from 3.10 on it has this section.
	if (!elf_image_find_section(image, ".PyRuntime") &&
	    !symbol_find_exported(image, "PyEval_EvalFrameEx", &(struct named_symbol){0}))
		return NULL;
	struct python *python = calloc(1, sizeof(*python));
	if (!python)
		return error_no_memory();
	python->base.ops = &python_ops;
	describe(python, image);
	*out = &python->base;
	return NULL;
}

const struct interpreter_ops python_ops = {
	.open = python_open, .read = python_read_thread, .free_cache = python_free_cache};
