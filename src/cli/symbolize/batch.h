/* Answers many addresses on all cores, and writes the answers in the order asked.
 *
 * At random, a look-up spends most of its time waiting for memory. So the texts
 * are made in the order of the addresses, and put back in order as they are
 * written. Until then a long name is held only as a pointer. */
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"
#include "base/io/buffer.h"

struct batch_loan {
	const char *text;
	uint32_t size, place; // it belongs before this byte of the output's text
};

struct batch_output {
	struct buffer text; // append to this
	VEC(struct batch_loan) loans;
	size_t lent_size;
};

/* Appends a string that stays valid until batch_write returns. */
static inline void batch_lend(struct batch_output *out, const char *text, size_t size)
{
	if (size > 2 * sizeof(struct batch_loan) &&
	    vec_push(&out->loans, (struct batch_loan){text, size, out->text.size}))
		out->lent_size += size;
	else
		buffer_put(&out->text, text, size);
}

/* Appends the answer for addrs[item]. Runs on several threads at once. */
typedef void batch_job(void *context, size_t item, uint64_t addr, struct batch_output *out);

/* Whether the answers made so far may be shown. Runs on one thread at a time. */
typedef struct error *batch_check(void *context);

/* Writes straight to standard output's descriptor: when it returns, nothing is
 * left to flush. A small batch starts no thread. */
MUST_USE struct error *batch_write(const uint64_t *addrs, size_t count, batch_job *job,
				   batch_check *check, void *context);
