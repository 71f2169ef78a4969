#include "perfsuite/import_frames.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "perfsuite/pc_reading.h"

static const char provider_name[] = "perfsuite";

void frame_importer_fini(struct frame_importer *importer)
{
	companion_fini(&importer->companion);
	interner_fini(&importer->module_keys);
	for (size_t i = 0; i < COUNT_OF(importer->opened); i++)
		module_free(importer->opened[i].module);
	id_map_fini(&importer->notes);
}

/* Takes `text` over. Only the first about each `subject` is kept. */
static struct error *add_note(struct frame_importer *importer, const char *reason, uint32_t subject,
			      char *text, const char *advice)
{
	AUTO(free) char *owned = text;
	struct profile *profile = importer->profile;
	profile_string reason_number;
	TRY(profile_intern_string(profile, reason, &reason_number));
	uint64_t key = (uint64_t)reason_number << 32 | subject;
	if (id_map_get(&importer->notes, key) != NO_INDEX)
		return NULL;
	if (!owned || !id_map_set(&importer->notes, key, 0))
		return error_no_memory();
	return profile_add_note(profile, profile->runs.count - 1, reason, owned, advice);
}

static struct error *intern_module(struct frame_importer *importer, struct profile_module module,
				   uint32_t *out)
{
	module.process = NO_INDEX;
	uint64_t key[] = {module.path, module.build_id, module.mtime_ns, module.kind,
			  module.address_kind};
	*out = interner_add(&importer->module_keys, key, sizeof(key));
	if (*out < importer->profile->modules.count)
		return NULL;
	return *out != NO_INDEX && vec_push(&importer->profile->modules, module)
		       ? NULL
		       : error_no_memory();
}

/* With run-time addresses, nothing will be looked up in the file. */
static struct error *add_module(struct frame_importer *importer, const char *path,
				enum profile_address_kind address_kind, uint32_t *out)
{
	struct profile_module module = {.address_kind = address_kind};
	if (*path == '[' || text_equal(path, PS_UNKNOWN))
		module.kind = text_equal(path, "[kernel]") ? PROFILE_MODULE_KERNEL
			      : text_equal(path, "[vdso]") ? PROFILE_MODULE_VDSO
							   : PROFILE_MODULE_UNKNOWN;
	TRY(profile_intern_string(importer->profile,
				  text_equal(path, PS_UNKNOWN) ? "[unknown]" : path, &module.path));
	return intern_module(importer, module, out);
}

static struct error *explain_unnamed(struct profile *profile, uint32_t row)
{
	struct profile_module *module = &profile->modules.items[row];
	TRY(profile_intern_string(profile, "no-line", &module->symbol_reason));
	TRY(profile_intern_string(profile, "has samples that the report gives no name or line",
				  &module->symbol_detail));
	return profile_intern_string(profile, "map the raw report where its debug information is",
				     &module->symbol_advice);
}

/* No address survives mapping, so each place in the source gets a frame of its own. */
static struct error *add_named_frame(struct profile *profile, uint32_t module,
				     struct ps_sample *sample)
{
	struct profile_function function = {.module = module};
	struct profile_location location = {.line = sample->line, .caller = NO_INDEX};
	bool is_named = !text_equal(sample->function, PS_UNKNOWN);
	const char *module_name = profile_module_name(profile, module);
	AUTO(free) char *stand_in = text_format(*module_name == '[' ? "%s" : "[%s]", module_name);
	function.flags = is_named ? 0 : PROFILE_FUNCTION_UNNAMED;
	TRY(profile_intern_string(profile, is_named ? sample->function : stand_in, &function.name));
	if (!text_equal(sample->file, PS_UNKNOWN))
		TRY(profile_intern_string(profile, sample->file, &location.file));
	function.file = location.file;
	TRY(profile_intern_function(profile, &function, &location.function));
	uint32_t row;
	TRY(profile_intern_location(profile, &location, &row));
	TRY(profile_intern_frame(profile, module, 0, row, FRAME_SAMPLED, &sample->frame));
	profile->frames.items[sample->frame].location = row;
	if (!is_named || !sample->line)
		TRY(explain_unnamed(profile, module));
	return profile_intern_string(profile, provider_name,
				     &profile->frames.items[sample->frame].provider);
}

static struct error *add_nameless_frame(struct frame_importer *importer, const char *path,
					uint32_t *out)
{
	struct ps_sample sample = {.file = PS_UNKNOWN, .function = PS_UNKNOWN};
	uint32_t module;
	TRY(add_module(importer, path, PROFILE_ADDRESS_RUNTIME, &module));
	TRY(add_named_frame(importer->profile, module, &sample));
	*out = sample.frame;
	return NULL;
}

struct error *frame_importer_add_stray(struct frame_importer *importer, uint32_t *out)
{
	return add_nameless_frame(importer, PS_UNKNOWN, out);
}

/* Moves texts over from the companion. The list ends with NULL. */
static struct error *adopt(struct frame_importer *importer, profile_string *const *strings)
{
	for (; *strings; strings++)
		TRY(profile_intern_string(importer->profile,
					  profile_text(importer->companion.profile, **strings),
					  *strings));
	return NULL;
}
#define ADOPT(importer, ...) adopt(importer, (profile_string *const[]){__VA_ARGS__, NULL})

static struct error *copy_chain(struct frame_importer *importer, uint32_t innermost,
				uint32_t module, uint32_t *out)
{
	const struct profile *from = importer->companion.profile;
	uint32_t chain[PROFILE_MAX_CHAIN];
	*out = NO_INDEX;
	for (size_t i = profile_chain(from, innermost, chain); i--;) {
		struct profile_location location = from->locations.items[chain[i]];
		struct profile_function function = from->functions.items[location.function];
		TRY(ADOPT(importer, &location.file, &function.name, &function.linkage_name,
			  &function.file, &function.aliases, &function.source_md5));
		function.module = module;
		location.caller = *out;
		TRY(profile_intern_function(importer->profile, &function, &location.function));
		TRY(profile_intern_location(importer->profile, &location, out));
	}
	return NULL;
}

static struct error *copy_frame(struct frame_importer *importer, struct profile_frame frame,
				uint32_t *out)
{
	struct profile_module module = importer->companion.profile->modules.items[frame.module];
	TRY(ADOPT(importer, &frame.provider, &module.path, &module.build_id, &module.symbol_reason,
		  &module.symbol_detail, &module.symbol_advice));
	TRY(intern_module(importer, module, &frame.module));
	TRY(copy_chain(importer, frame.location, frame.module, &frame.location));
	frame.origin = FRAME_SAMPLED;
	profile_frame_forget_code(&frame);
	frame.generation = module.kind > PROFILE_MODULE_VDSO ? frame.location : 0;
	TRY(profile_intern_frame(importer->profile, frame.module, frame.address, frame.generation,
				 frame.origin, out));
	importer->profile->frames.items[*out] = frame;
	return NULL;
}

/* The XML has no place for what the recorder had to say. */
static struct error *copy_notes(struct frame_importer *importer)
{
	const struct profile *from = importer->companion.profile;
	vec_each(note, &from->notes)
		TRY(add_note(importer, profile_text(from, note->reason), 0,
			     strdup(profile_text(from, note->text)), ""));
	vec_each(run, &from->runs)
		if (run->lost_samples)
			TRY(add_note(
				importer, "lost-samples", 0,
				text_format("%" PRIu64 " samples were lost", run->lost_samples),
				"raise the threshold"));
	return NULL;
}

static struct error *add_from_companion(struct frame_importer *importer, struct ps_report *report)
{
	TRY(copy_notes(importer));
	vec_each(sample, &report->samples) {
		const struct ps_module *module = &report->modules.items[sample->module];
		const struct profile_frame *frame =
			companion_find(&importer->companion, report->run.pid, module->path,
				       sample->pc - module->offset);
		TRY(frame ? copy_frame(importer, *frame, &sample->frame)
			  : add_nameless_frame(importer, module->path, &sample->frame));
	}
	return NULL;
}

static uint32_t find_module_named(const struct ps_report *report, const char *path)
{
	vec_each(module, &report->modules)
		if (text_equal(text_base_name(module->path), text_base_name(path)))
			return module - report->modules.items;
	return NO_INDEX;
}

static uint32_t find_executable(const struct ps_report *report, const char *given)
{
	uint32_t found = find_module_named(report, given);
	if (found == NO_INDEX)
		found = find_module_named(report, report->run.command ?: "");
	for (uint32_t i = 0; found == NO_INDEX && i < report->modules.count; i++) {
		const char *name = text_base_name(report->modules.items[i].path);
		if (*name != '[' && !strstr(name, ".so"))
			found = i;
	}
	return found;
}

/* The samples of one module. *bias comes as the module's offset. */
static struct error *find_bias(struct frame_importer *importer, uint32_t row,
			       const struct ps_sample *samples, size_t count, uint64_t *bias)
{
	const struct profile *profile = importer->profile;
	struct opened_module *place = &importer->opened[row % COUNT_OF(importer->opened)];
	struct module **module = &place->module;
	if (place->row != row)
		module_free(TAKE(*module));
	place->row = row;
	if (!*module)
		error_free(module_open(profile_text(profile, profile->modules.items[row].path),
				       NULL, module));
	// That the file is missing will be said when it is asked for names.
	if (!*module)
		return NULL;
	struct pc_reading reading = pc_reading_choose(*module, *bias, samples, count);
	*bias = reading.bias;
	return add_note(importer, "inferred-addresses", row,
			text_format("addresses in %s were read as %s%s",
				    profile_module_name(profile, row), reading.name,
				    reading.is_tied ? ", but another reading fits as well" : ""),
			reading.is_tied ? "do not rely on its names" : "");
}

static struct error *add_from_binaries(struct frame_importer *importer, struct ps_report *report)
{
	bool is_ours = text_starts_with(report->generator ?: "", "sonde");
	uint32_t replaced =
		importer->executable ? find_executable(report, importer->executable) : NO_INDEX;
	for (uint32_t next = 0, count; next < report->samples.count; next += count) {
		struct ps_sample *samples = &report->samples.items[next];
		for (count = 1; next + count < report->samples.count &&
				samples[count].module == samples->module;)
			count++;
		const struct ps_module *module = &report->modules.items[samples->module];
		uint32_t row;
		uint64_t bias = module->offset;
		const char *given = samples->module == replaced ? importer->executable : NULL;
		TRY(add_module(importer, given ?: module->path, PROFILE_ADDRESS_ELF, &row));
		if (!is_ours)
			TRY(find_bias(importer, row, samples, count, &bias));
		for (uint32_t i = 0; i < count; i++)
			TRY(profile_intern_frame(importer->profile, row, samples[i].pc - bias, 0,
						 FRAME_SAMPLED, &samples[i].frame));
	}
	return NULL;
}

static struct error *add_mapped(struct frame_importer *importer, struct ps_report *report)
{
	vec_each(sample, &report->samples) {
		uint32_t module;
		TRY(add_module(importer, report->modules.items[sample->module].path,
			       PROFILE_ADDRESS_RUNTIME, &module));
		TRY(add_named_frame(importer->profile, module, sample));
	}
	return NULL;
}

struct error *frame_importer_add(struct frame_importer *importer, struct ps_report *report)
{
	if (report->kind == PS_MAPPED)
		return add_mapped(importer, report);
	AUTO(error_free) struct error *absent = companion_open(&importer->companion, report);
	if (!absent)
		return add_from_companion(importer, report);
	TRY(add_note(
		importer, "unverified", 0,
		text_format(
			"names come from the binaries as they are now; could not verify that these are the ones that ran (%s)",
			absent->message),
		report->companion ? "keep the .sonde file beside the XML" : ""));
	return add_from_binaries(importer, report);
}
