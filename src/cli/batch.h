/* Output for many independent items, made on all cores and written in order. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the text of items [first, end) to `out`. Runs on several threads at once. */
typedef void batch_job(void *context, size_t first, size_t end, struct buffer *out);

/* Writes straight to standard output's descriptor: when it returns, nothing is
 * left to flush. A small batch starts no thread. */
MUST_USE struct error *batch_write(size_t count, batch_job *job, void *context);
