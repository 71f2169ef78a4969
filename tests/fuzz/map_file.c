/* A mapping file, with a look-up at both ends of the addresses and its names demangled. */
#include "symbols/demangle.h"
#include "symbols/map_parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	struct map_summary summary;
	buffer_put(&text, data, size);
	error_free(map_parse(&text, &list, &summary));
	vec_each(symbol, &list.symbols)
		demangle_symbol(symbol->name, &text);

	struct provider *table = NULL;
	struct symbol_answer answer;
	error_free(symbol_table_new("fuzz", &list, size % 2, &table));
	if (table) {
		provider_lookup(table, 0, 0, &answer);
		provider_lookup(table, UINT64_MAX, 0, &answer);
	}
	provider_free(table);
	return 0;
}
