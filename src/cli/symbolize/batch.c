#include "cli/symbolize/batch.h"

#include <pthread.h>
#include <stdalign.h>

#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"
#include "base/io/file.h"
#include "base/parallel.h"

enum {
	LEAST_ROUND_ITEMS = 1 << 16,
	MOST_ROUND_ITEMS = 1 << 18,
	DENSE_SPACING = 32, // bytes of code between addresses that share most of their answers
	CHUNK_ITEMS = 512,
	PAGE_BYTES = 256 << 10, // of text: little enough to be still cached when it is written
	CACHE_LINE = 64,
	PREFETCH_DISTANCE = 6,
};

struct question {
	uint64_t addr;
	size_t item; // within the round
};

/* Where an item's answer lies in a worker's output. */
struct answer {
	uint32_t worker;
	uint32_t text_start, text_end, loan_start, loan_end;
};

struct worker {
	alignas(CACHE_LINE) struct batch_output output;
	struct buffer page;
};

struct batch {
	struct worker workers[PARALLEL_MAX_WORKERS];
	batch_job *job;
	batch_check *check;
	void *context;
	size_t first_item, count;   // of this round
	struct question *questions; // by address
	struct answer *answers;	    // likewise, so that no two workers write to one cache line
	uint32_t *ranks;	    // where each item is in those
	size_t page_items;

	pthread_mutex_t lock;
	pthread_cond_t turn_passed;
	size_t turn; // the page to be written next
	struct error *failure;
};

static void answer_chunk(void *context, size_t chunk, unsigned worker)
{
	struct batch *batch = context;
	struct batch_output *out = &batch->workers[worker].output;
	size_t end = MIN((chunk + 1) * CHUNK_ITEMS, batch->count);
	for (size_t i = chunk * CHUNK_ITEMS; i < end; i++) {
		struct question question = batch->questions[i];
		struct answer *answer = &batch->answers[i];
		*answer = (struct answer){.worker = worker,
					  .text_start = out->text.size,
					  .loan_start = out->loans.count};
		batch->job(batch->context, batch->first_item + question.item, question.addr, out);
		answer->text_end = out->text.size;
		answer->loan_end = out->loans.count;
	}
}

static void put_answer(const struct batch_output *from, struct answer answer, struct buffer *out)
{
	uint32_t done = answer.text_start;
	for (uint32_t i = answer.loan_start; i < answer.loan_end; i++) {
		struct batch_loan loan = from->loans.items[i];
		buffer_put(out, from->text.data + done, loan.place - done);
		buffer_put(out, loan.text, loan.size);
		done = loan.place;
	}
	buffer_put(out, from->text.data + done, answer.text_end - done);
}

/* Three stages run ahead of the copying, each fetching what the next will follow. */
static void gather_page(const struct batch *batch, size_t page, struct buffer *out)
{
	size_t end = MIN((page + 1) * batch->page_items, batch->count);
	const uint32_t *ranks = batch->ranks;
	for (size_t i = page * batch->page_items; i < end; i++) {
		prefetch(&batch->answers[ranks[MIN(i + 3 * PREFETCH_DISTANCE, end - 1)]]);

		struct answer far = batch->answers[ranks[MIN(i + 2 * PREFETCH_DISTANCE, end - 1)]];
		const struct batch_output *from = &batch->workers[far.worker].output;
		prefetch(from->text.data + far.text_start);
		prefetch(from->text.data + far.text_end);
		prefetch(from->loans.items + far.loan_start);
		prefetch(from->loans.items + far.loan_end);

		struct answer near = batch->answers[ranks[MIN(i + PREFETCH_DISTANCE, end - 1)]];
		from = &batch->workers[near.worker].output;
		for (uint32_t next = near.loan_start; next < near.loan_end; next++) {
			struct batch_loan loan = from->loans.items[next];
			for (size_t offset = 0; offset < loan.size; offset += CACHE_LINE)
				prefetch(loan.text + offset);
			prefetch(loan.text + loan.size);
		}

		struct answer answer = batch->answers[ranks[i]];
		put_answer(&batch->workers[answer.worker].output, answer, out);
	}
}

static void write_page(void *context, size_t page, unsigned worker)
{
	struct batch *batch = context;
	struct buffer *text = &batch->workers[worker].page;
	text->size = 0;
	gather_page(batch, page, text);

	pthread_mutex_lock(&batch->lock);
	while (batch->turn != page)
		pthread_cond_wait(&batch->turn_passed, &batch->lock);
	if (!batch->failure)
		batch->failure = text->failed ? error_no_memory() : batch->check(batch->context);
	if (!batch->failure)
		batch->failure =
			file_write_all(STDOUT_FILENO, "standard output", buffer_bytes(text));
	batch->turn++;
	pthread_mutex_unlock(&batch->lock);
	pthread_cond_broadcast(&batch->turn_passed);
}

static struct error *run_round(struct batch *batch, const uint64_t *addrs)
{
	for (size_t i = 0; i < batch->count; i++)
		batch->questions[i] = (struct question){addrs[i], i};
	if (!sort_by_key(batch->questions, batch->count, sizeof(*batch->questions)))
		return error_no_memory();
	for (size_t i = 0; i < batch->count; i++)
		batch->ranks[batch->questions[i].item] = i;
	size_t chunks = howmany(batch->count, CHUNK_ITEMS);
	for (size_t i = 0; i < PARALLEL_MAX_WORKERS; i++) {
		struct batch_output *out = &batch->workers[i].output;
		out->text.size = out->lent_size = out->loans.count = 0;
		if (i < chunks && (!buffer_room(&out->text, 1) || !vec_reserve(&out->loans, 1)))
			return error_no_memory();
	}

	parallel_for(chunks, answer_chunk, batch);
	size_t total_size = 1;
	for (size_t i = 0; i < PARALLEL_MAX_WORKERS; i++) {
		const struct batch_output *out = &batch->workers[i].output;
		if (out->text.failed || out->text.size > UINT32_MAX)
			return error_no_memory();
		total_size += out->text.size + out->lent_size;
	}
	batch->page_items = howmany(batch->count, howmany(total_size, PAGE_BYTES));
	batch->turn = 0;
	parallel_for(howmany(batch->count, batch->page_items), write_page, batch);
	return batch->failure;
}

static void batch_fini(struct batch *batch)
{
	for (size_t i = 0; i < PARALLEL_MAX_WORKERS; i++) {
		buffer_fini(&batch->workers[i].output.text);
		vec_fini(&batch->workers[i].output.loans);
		buffer_fini(&batch->workers[i].page);
	}
	free(batch->questions);
	free(batch->answers);
	free(batch->ranks);
}

/* A round takes memory for each of its addresses, so it has only enough to lie close together. */
static size_t round_size_for(const uint64_t *addrs, size_t count)
{
	uint64_t lowest = UINT64_MAX, highest = 0;
	for (size_t i = 0; i < count; i++) {
		lowest = MIN(lowest, addrs[i]);
		highest = MAX(highest, addrs[i]);
	}
	size_t most =
		MAX(LEAST_ROUND_ITEMS, MIN((highest - lowest) / DENSE_SPACING, MOST_ROUND_ITEMS));
	return howmany(count, MAX(howmany(count, most), 1));
}

struct error *batch_write(const uint64_t *addrs, size_t count, batch_job *job, batch_check *check,
			  void *context)
{
	if (!count)
		return NULL;
	size_t round_size = round_size_for(addrs, count);
	SCOPED(batch_fini)
	struct batch batch = {
		.job = job,
		.check = check,
		.context = context,
		.questions = huge_pages_malloc(round_size * sizeof(struct question)),
		.answers = huge_pages_malloc(round_size * sizeof(struct answer)),
		.ranks = huge_pages_malloc(round_size * sizeof(uint32_t)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_passed = PTHREAD_COND_INITIALIZER,
	};
	if (!batch.questions || !batch.answers || !batch.ranks)
		return error_no_memory();
	for (; batch.first_item < count; batch.first_item += batch.count) {
		batch.count = MIN(round_size, count - batch.first_item);
		TRY(run_round(&batch, addrs + batch.first_item));
	}
	return NULL;
}
