/* PerfSuite's XML: as reports, which are imported and written in both forms, and as metrics. */
#include "formats/perfsuite/import.h"
#include "formats/perfsuite/read.h"
#include "formats/perfsuite/text.h"
#include "formats/perfsuite/write.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = {data, size};
	SCOPED(ps_metrics_fini) struct ps_metrics metrics = {0};
	error_free(ps_metrics_read(&metrics, file, "input"));

	AUTO(profile_free) struct profile *profile = NULL;
	error_free(perfsuite_import(file, "input", &profile));

	SCOPED(ps_document_fini) struct ps_document document = {0};
	AUTO(error_free) struct error *err = ps_document_read(&document, file, "input");
	if (err || (err = ps_document_map(&document, NULL, &(struct symbol_settings){0})))
		return 0;
	FILE *sink = fopen("/dev/null", "we");
	vec_each(report, &document.reports) {
		ps_write_xml(report, 1, true, PS_USUAL_INDENT, sink);
		error_free(ps_write_text(report, &(struct ps_text_options){0}, sink));
	}
	fclose(sink);
	return 0;
}
