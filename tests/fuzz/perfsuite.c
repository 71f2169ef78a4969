/* PerfSuite's XML: as a configuration, as metrics, and as reports, which are imported, mapped and
 * written in both forms. */
#include "entry.h"
#include "perfsuite/config.h"
#include "perfsuite/import.h"
#include "perfsuite/lib/record_options.h"
#include "perfsuite/read.h"
#include "perfsuite/text.h"
#include "perfsuite/write.h"

static struct error *use_config(struct bytes file)
{
	SCOPED(ps_config_fini) struct ps_config config = {0};
	TRY(ps_config_parse(file, "input", &(struct ps_settings){0}, &config));
	if (config.is_profile)
		ps_config_record_options(&config);
	return NULL;
}

static struct error *use_metrics(struct bytes file, FILE *sink)
{
	SCOPED(ps_metrics_fini) struct ps_metrics metrics = {0};
	TRY(ps_metrics_read(&metrics, file, "input"));
	SCOPED(ps_document_fini) struct ps_document document = {0};
	struct ps_report *report = ps_document_add_report(&document, PS_COUNTS);
	if (!report ||
	    !vec_push(&report->counts, ((struct ps_event){.name = "PAPI_TOT_CYC", .count = 7})))
		return error_no_memory();
	return ps_write_text(report, &(struct ps_text_options){.metrics = &metrics}, sink);
}

static struct error *use_reports(struct bytes file, FILE *sink)
{
	SCOPED(ps_document_fini) struct ps_document document = {0};
	TRY(ps_document_read(&document, file, "input"));
	vec_each(report, &document.reports)
		ps_write_xml(report, 1, false, 0, sink);
	TRY(ps_document_map(&document, NULL, &(struct symbol_settings){0}));
	vec_each(report, &document.reports) {
		ps_write_xml(report, 1, true, PS_USUAL_INDENT, sink);
		TRY(ps_write_text(report, &(struct ps_text_options){0}, sink));
	}
	AUTO(profile_free) struct profile *profile = NULL;
	return perfsuite_import(file, "input", &profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = {data, size};
	FILE *sink = fopen("/dev/null", "we");
	error_free(use_config(file));
	error_free(use_metrics(file, sink));
	error_free(use_reports(file, sink));
	fclose(sink);
	return 0;
}
