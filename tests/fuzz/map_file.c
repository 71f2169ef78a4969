/* The texts that users give the symbolizer. Each input is read as all three: a mapping file, whose
 * names are demangled and looked up; a file of settings; and a list of addresses. */
#include <sys/mman.h>

#include "base/io/file.h"
#include "base/io/line_reader.h"
#include "cli/symbolize/address_input.h"
#include "entry.h"
#include "symbols/maps/map_parse.h"
#include "symbols/settings/path_rules.h"
#include "symbols/settings/settings_file.h"
#include "use.h"

static void read_map(struct bytes input)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	SCOPED(vec_fini) VEC(uint64_t) addrs = {0};
	struct map_summary summary;
	buffer_put(&text, input.data, input.size);
	error_free(map_parse(&text, &list, &summary));
	vec_each(symbol, &list.symbols) {
		text.size = 0;
		demangle_symbol(symbol->name, &text);
		if (!vec_push(&addrs, symbol->start) || !vec_push(&addrs, symbol->end))
			return;
	}

	struct provider *table = NULL;
	struct symbol_answer answer;
	error_free(symbol_table_new("fuzz", &list, input.size % 2, &table));
	vec_each(addr, &addrs)
		if (table && provider_lookup(table, *addr, 0, &answer) &&
		    (*addr < answer.start || *addr >= answer.end))
			abort();
	provider_free(table);
}

static void read_settings(struct bytes input)
{
	SCOPED(settings_file_fini) struct settings_file file = {.path = "fuzz.symbols"};
	SCOPED(path_rules_fini) struct path_rules rules = {0};
	SCOPED(buffer_fini) struct buffer moved = {0};
	error_free(settings_file_parse(&file, input));
	vec_each(setting, &file.settings)
		if (setting->kind == SETTING_SOURCE_PATH)
			error_free(path_rules_add(&rules, setting->value));
	use_text(path_rules_apply(&rules, "/build/main.c", &moved));
	error_free(settings_file_remove(&file, "/build"));
}

static void read_addresses(struct bytes input)
{
	AUTO(close) int fd = memfd_create("input", MFD_CLOEXEC);
	SCOPED(line_reader_fini) struct line_reader reader = {.fd = fd};
	SCOPED(address_batch_fini) struct address_batch batch = {0};
	AUTO(error_free) struct error *err = file_write_all(fd, "input", input);
	lseek(fd, 0, SEEK_SET);
	for (struct lines lines;
	     !err && !reader.at_end && !(err = line_reader_next(&reader, &lines));)
		while (lines_next(&lines) && address_batch_add(&batch, lines.line, "sim"))
			continue;
	for (size_t place = 0; place < batch.addrs.count; place++)
		use_text(address_batch_bad_input(&batch, place));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_map((struct bytes){data, size});
	read_settings((struct bytes){data, size});
	read_addresses((struct bytes){data, size});
	return 0;
}
