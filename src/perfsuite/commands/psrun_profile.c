#include <inttypes.h>

#include "base/log.h"
#include "base/text/text.h"
#include "cli/options/symbol_options.h"
#include "perfsuite/commands/psrun.h"
#include "perfsuite/export.h"
#include "perfsuite/lib/record_options.h"
#include "sampling/session.h"

static void tell_quality(const struct profile *profile)
{
	vec_each(note, &profile->notes)
		log_at(LOG_NOTICE, "%s", profile_text(profile, note->text));
	uint64_t lost = profile->runs.items[0].lost_samples;
	if (lost)
		log_at(LOG_NOTICE, "%" PRIu64 " samples were lost; raise the threshold", lost);
}

static struct error *save(struct psrun *psrun, const struct profile *profile)
{
	SCOPED(ps_document_fini) struct ps_document document = {0};
	struct ps_sampling sampling = ps_sampling_as_configured(&psrun->config, profile);
	TRY(ps_reports_of_samples(profile, psrun->scope, &sampling, &document));
	tell_quality(profile);
	return psrun_save(psrun, profile, &document);
}

struct error *psrun_profile(struct psrun *psrun)
{
	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&(struct symbol_options){0}, NULL, 0, &sources));
	// Every report applies these two afresh.
	sources.settings.maps = NULL;
	sources.settings.path_rules = NULL;
	struct record_options options = ps_config_record_options(&psrun->config);
	options.command = psrun->command;
	options.output = psrun->companion;
	options.flush_ns = NS_PER_SECOND;
	options.symbols = &sources.settings;
	AUTO(session_free) struct session *session = NULL;
	struct error *err = session_new(&options, &session);
	if (err)
		return event_is_clock(options.events->events.items)
			       ? err
			       : error_advise(err, "-c itimer.xml profiles by CPU time anywhere");
	TRY(session_start(session, &psrun->ending.status));
	psrun->has_started = true;
	struct session_result result;
	err = session_record(session, &result) ?: save(psrun, result.profile);
	psrun->ending = session_wait(session);
	return err;
}
