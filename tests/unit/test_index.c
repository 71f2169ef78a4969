/* Every field of an answer is the same from an index as from the DWARF: this program's own. */
#include <stdio.h>

#include "base/containers/hash.h"
#include "base/log.h"
#include "check.h"
#include "symbols/providers/dwarf.h"

static char cache[] = "/tmp/sonde-index-XXXXXX";
static struct module *cached, *uncached;
static bool has_used_index;

static void watch_log(const char *message)
{
	has_used_index |= strstr(message, ": used for ") != NULL;
}

static int make_cache(__attribute__((unused)) void **state)
{
	log_configure(watch_log, LOG_FILES);
	return !mkdtemp(cache) || setenv("XDG_CACHE_HOME", cache, 1) ||
	       unsetenv("SONDE_NO_CACHE") || unsetenv("SONDE_CACHE_MB");
}

static int remove_cache(__attribute__((unused)) void **state)
{
	char command[64];
	module_free(cached);
	module_free(uncached);
	snprintf(command, sizeof(command), "rm -r %s", cache);
	return system(command);
}

static void assert_same_text(const char *a, const char *b)
{
	assert_string_equal(a ?: "(none)", b ?: "(none)");
}

static void assert_same_frame(const struct symbol_frame *a, const struct symbol_frame *b)
{
	assert_same_text(a->name, b->name);
	assert_same_text(a->linkage_name, b->linkage_name);
	assert_same_text(a->file, b->file);
	assert_same_text(a->decl_file, b->decl_file);
	assert_int_equal(!a->file_md5, !b->file_md5);
	if (a->file_md5)
		assert_memory_equal(a->file_md5, b->file_md5, 16);
	assert_int_equal(a->decl_line, b->decl_line);
	assert_int_equal(a->line, b->line);
	assert_int_equal(a->column, b->column);
	assert_int_equal(a->discriminator, b->discriminator);
}

TEST(cached_and_uncached_answers_are_equal)
{
	char *index_path = NULL;
	assert_ok(module_open("/proc/self/exe", &(struct symbol_settings){.no_cache = true},
			      &uncached));
	if (!module_has_lines(uncached)) {
		print_message("built without debug information\n");
		skip();
	}
	assert_ok(dwarf_index_build(uncached, &index_path));
	free(index_path);
	assert_ok(module_open("/proc/self/exe", NULL, &cached));

	enum { QUESTIONS = 50000, MARGIN = 64 };
	const struct elf_section *text = elf_image_find_section(module_image(cached), ".text");
	unsigned inlined = 0;
	for (uint64_t seed = 0; seed < QUESTIONS; seed++) {
		uint64_t elf_addr =
			text->elf_addr - MARGIN + hash_u64(seed) % (text->size + 2 * MARGIN);
		unsigned lookup_flags = seed % LOOKUP_NO_LINES;
		struct symbol_answer a, b;
		bool found = module_lookup(uncached, elf_addr, lookup_flags, &a);
		assert_int_equal(module_lookup(cached, elf_addr, lookup_flags, &b), found);
		if (!found)
			continue;
		assert_int_equal(a.start, b.start);
		assert_int_equal(a.end, b.end);
		assert_int_equal(a.frame_count, b.frame_count);
		for (uint32_t i = 0; i < a.frame_count; i++)
			assert_same_frame(&a.frames[i], &b.frames[i]);
		inlined += a.frame_count > 1;
	}
	assert_true(has_used_index && inlined > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(cached_and_uncached_answers_are_equal)};
	return cmocka_run_group_tests(tests, make_cache, remove_cache);
}
