#include "recorder/perf_sample.h"

#include "base/containers/vec.h"

/* Newer than some linux/perf_event.h. */
enum { FORMAT_LOST = 1 << 4, BRANCH_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

enum { WORD = sizeof(uint64_t), BRANCH_WORDS = 3 };

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static uint64_t words_for(uint64_t flags)
{
	return __builtin_popcountll(flags);
}

static struct cursor take_words(struct cursor *c, uint64_t count)
{
	return cursor_sub(c, MIN(count, UINT16_MAX) * WORD);
}

static uint64_t word_if(struct cursor *c, uint64_t is_present, uint64_t otherwise)
{
	return is_present ? cursor_le64(c) : otherwise;
}

uint64_t perf_record_id(const struct perf_event_attr *any, uint32_t type, struct cursor body)
{
	uint64_t fields = any->sample_type, words = cursor_left(&body) / WORD, before;
	bool is_sample = type == PERF_RECORD_SAMPLE;
	if (!(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
	    (!is_sample && !any->sample_id_all))
		return 0;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		before = is_sample ? 0 : words - 1;
	else if (is_sample)
		before = words_for(fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					     PERF_SAMPLE_ADDR));
	else
		before = words - 1 - words_for(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	take_words(&body, before);
	return cursor_le64(&body);
}

static bool read_identity(const struct perf_event_attr *attr, uint32_t type, struct cursor *c,
			  struct perf_sample *out)
{
	*out = (struct perf_sample){.cpu = NO_INDEX};
	uint64_t fields = attr->sample_type;
	if (type == PERF_RECORD_SAMPLE) {
		word_if(c, fields & PERF_SAMPLE_IDENTIFIER, 0);
		out->ip = word_if(c, fields & PERF_SAMPLE_IP, 0);
	} else {
		fields &= attr->sample_id_all ? TRAILER_FIELDS : 0;
		cursor_skip(c, cursor_left(c) - words_for(fields) * WORD);
	}
	uint64_t task = word_if(c, fields & PERF_SAMPLE_TID, 0);
	out->pid = (uint32_t)task;
	out->tid = task >> 32;
	out->time = word_if(c, fields & PERF_SAMPLE_TIME, 0);
	return !c->failed;
}

bool perf_record_identity(const struct perf_event_attr *attr, uint32_t type, struct cursor body,
			  struct perf_sample *out)
{
	return read_identity(attr, type, &body, out);
}

static uint64_t time_words(uint64_t read_format)
{
	return words_for(read_format &
			 (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static struct cursor take_counters(struct cursor *c, uint64_t format)
{
	uint64_t each = 1 + words_for(format & (PERF_FORMAT_ID | FORMAT_LOST));
	if (!(format & PERF_FORMAT_GROUP))
		return take_words(c, each + time_words(format));
	uint64_t count = cursor_le64(c);
	take_words(c, time_words(format));
	return take_words(c, MIN(count, UINT16_MAX) * each);
}

bool perf_sample_next_counter(struct cursor *counters, uint64_t read_format, uint64_t *id,
			      uint64_t *sum)
{
	*sum = cursor_le64(counters);
	if (!(read_format & PERF_FORMAT_GROUP))
		take_words(counters, time_words(read_format));
	*id = word_if(counters, read_format & PERF_FORMAT_ID, 0);
	word_if(counters, read_format & FORMAT_LOST, 0);
	return !counters->failed;
}

static void skip_branches(struct cursor *c, uint64_t kinds)
{
	uint64_t count = cursor_le64(c);
	word_if(c, kinds & BRANCH_INDEX, 0);
	take_words(c, MIN(count, UINT16_MAX) * (BRANCH_WORDS + !!(kinds & BRANCH_COUNTERS)));
}

bool perf_sample_decode(const struct perf_event_attr *attr, struct cursor body,
			struct perf_sample *out)
{
	struct cursor *c = &body;
	if (!read_identity(attr, PERF_RECORD_SAMPLE, c, out))
		return false;
	uint64_t fields = attr->sample_type;
	out->data_addr = word_if(c, fields & PERF_SAMPLE_ADDR, 0);
	take_words(c, words_for(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	out->cpu = (uint32_t)word_if(c, fields & PERF_SAMPLE_CPU, NO_INDEX);
	out->period = word_if(c, fields & PERF_SAMPLE_PERIOD, attr->freq ? 1 : attr->sample_period);
	out->counters =
		fields & PERF_SAMPLE_READ ? take_counters(c, attr->read_format) : take_words(c, 0);
	out->chain = take_words(c, word_if(c, fields & PERF_SAMPLE_CALLCHAIN, 0));
	if (fields & PERF_SAMPLE_RAW)
		cursor_skip(c, cursor_le32(c));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(c, attr->branch_sample_type);
	out->register_abi = word_if(c, fields & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
	out->registers = take_words(c, out->register_abi ? words_for(attr->sample_regs_user) : 0);
	out->stack = cursor_bytes(c, word_if(c, fields & PERF_SAMPLE_STACK_USER, 0));
	uint64_t filled = word_if(c, out->stack.size, 0);
	out->stack.size = MIN(out->stack.size, filled);
	return !c->failed;
}
