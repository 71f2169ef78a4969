#include "report/summary/words.h"

#include "analysis/filter/bare_name.h"
#include "base/text/buffer_text.h"
#include "base/text/escape.h"
#include "base/text/text.h"
#include "report/text/style.h"

const struct term finding_words[FINDING_KIND_COUNT] = {
	[FINDING_IMBALANCE] = {"imbalance", "imbalance"},
	[FINDING_SERIAL] = {"serial", "serial work"},
	[FINDING_OVERSUBSCRIBED] = {"oversubscribed", "a lack of CPUs"},
	[FINDING_IO] = {"io", "I/O"},
	[FINDING_LOCK] = {"lock", "waiting for a lock"},
	[FINDING_PAGE_FAULTS] = {"page-faults", "page faults"},
	[FINDING_OPENMP_OVERHEAD] = {"openmp-overhead", "OpenMP's overhead"},
	[FINDING_COMMUNICATION] = {"communication", "communication"},
	[FINDING_SCALAR_LOOP] = {"scalar-loop", "a scalar loop"},
	[FINDING_UNOPTIMISED] = {"unoptimised", "unoptimised code"},
};

const struct term part_words[PART_COUNT] = {
	[PART_COMPUTE] = {"compute", "computing"},
	[PART_KERNEL] = {"kernel", "in the kernel"},
	[PART_IO] = {"io", "in I/O"},
	[PART_MPI] = {"mpi", "in MPI"},
	[PART_OPENMP_WAIT] = {"openmp_wait", "waiting in OpenMP"},
	[PART_OPENMP_OVERHEAD] = {"openmp_overhead", "in OpenMP's overhead"},
	[PART_LOCK] = {"lock", "waiting for locks"},
	[PART_CPU_WAIT] = {"cpu_wait", "waiting for a CPU"},
	[PART_OTHER_BLOCKED] = {"other_blocked", "in other waits"},
	[PART_UNKNOWN] = {"unknown", "not sampled"},
};

struct source_place summary_place(const struct summary *summary, uint32_t row)
{
	const struct profile *profile = summary->time.view->profile;
	if (row == NO_INDEX)
		return (struct source_place){"", "", 0};
	const struct profile_location *location = &profile->locations.items[row];
	const struct profile_function *function = profile_function_at(profile, row);
	return (struct source_place){profile_text(profile, function->name),
				     profile_text(profile, location->file ?: function->file),
				     location->line};
}

/* Without parameters and template arguments, unless nothing would be left. */
static void put_name(struct buffer *out, const char *name)
{
	SCOPED(buffer_fini) struct buffer bare = {0};
	const char *plain = strpbrk(name, "<[") == name ? name : name_make_bare(name, &bare);
	out->failed |= !plain;
	buffer_put_text(out, plain && *plain ? plain : name);
}

static void put_title(const struct summary *summary, const struct finding *finding,
		      struct buffer *out)
{
	struct source_place place = summary_place(summary, finding->location);
	buffer_put_text(out, finding_words[finding->kind].title);
	if (finding->location == NO_INDEX)
		return;
	buffer_put_text(out, " in ");
	put_name(out, place.name);
	if (*place.file && place.line) {
		buffer_put_text(out, " (");
		buffer_put_text(out, text_base_name(place.file));
		buffer_put_u8(out, ':');
		buffer_put_decimal(out, place.line);
		buffer_put_u8(out, ')');
	}
}

const char *summary_finding_title(const struct summary *summary, const struct finding *finding,
				  struct buffer *out)
{
	out->size = 0;
	put_title(summary, finding, out);
	if (finding->caller != NO_INDEX) {
		buffer_put_text(out, ", called by ");
		put_name(out, summary_place(summary, finding->caller).name);
	}
	return buffer_text(out);
}

static void put_hottest(const struct summary *summary, struct buffer *out)
{
	if (!summary->hottest.weight)
		return;
	buffer_put_text(out, ". The hottest function is ");
	put_name(out, summary_place(summary, summary->hottest.location).name);
	buffer_put_text(out, ", with ");
	buffer_put_text(
		out, figure_percent(share_of(summary->hottest.weight, summary->time.running)).text);
	buffer_put_text(out, " of the CPU time");
}

const char *summary_verdict(const struct summary *summary, struct buffer *out)
{
	const struct run_time *time = &summary->time;
	const struct finding *first = summary->findings.list.items;
	enum time_part largest = 0;
	for (enum time_part part = 0; part < PART_COUNT; part++)
		largest = time->parts[part] > time->parts[largest] ? part : largest;
	out->size = 0;
	if (summary->findings.list.count) {
		buffer_put_text(out, "The largest loss is ");
		put_title(summary, first, out);
		buffer_put_text(out, ": ");
		buffer_put_text(out, figure_ns(first->stake).text);
		buffer_put_text(out, " of ");
		buffer_put_text(out, figure_ns(time->elapsed).text);
	} else if (time->whole) {
		buffer_put_text(out, "No findings: ");
		buffer_put_text(out,
				figure_percent(share_of(time->parts[largest], time->whole)).text);
		buffer_put_text(out, " of the recorded time is spent ");
		buffer_put_text(out, largest == PART_UNKNOWN ? "without a sample"
							     : part_words[largest].title);
		put_hottest(summary, out);
	} else {
		buffer_put_text(out, "There are no samples");
	}
	buffer_put_u8(out, '.');
	return buffer_text(out);
}

/* A pattern matches anywhere in a name, so a C++ name's end can be left off. */
static void put_pattern(struct buffer *out, const char *name)
{
	const char *end = name;
	while (*end && (end == name || end[-1] == '.' || !strchr("<(", *end)))
		end++;
	AUTO(free) char *start = strndup(name, end - name);
	out->failed |= !start;
	escape_shell_word(out, start ?: "");
}

const char *summary_finding_command(const struct summary *summary, const struct finding *finding,
				    const char *operand, struct buffer *out)
{
	out->size = 0;
	buffer_put_text(out, "sonde report ");
	buffer_put_text(out, finding->options);
	if (finding->location != NO_INDEX) {
		buffer_put_text(out, " --focus ");
		put_pattern(out, summary_place(summary, finding->location).name);
	}
	buffer_put_text(out, *operand ? " " : "");
	buffer_put_text(out, operand);
	return buffer_text(out);
}
