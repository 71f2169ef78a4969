/* Sets a process's touches against the pages that it has now. The program runs on meanwhile.
 *
 * A touch whose page is gone is dropped, and each resident page goes to the nearest touch of its
 * block. That leaves the blocks without any:
 * - Huge pages and pages of files come many to a fault, so they go to the nearest touch of their
 *   mapping, as far away as the next touch could have been.
 * - Pages that appeared without faults, while as many vanished, were moved by mremap.
 * - Any others are unexplained, as are those that the kernel filled in a `read`. */
#pragma once

#include "base/error.h"
#include "sampling/memory/page_owners.h"

/* What is carried from one check to the next. */
struct page_account {
	uint64_t rest;	    // resident bytes that have no touch
	uint64_t file_rest; // a part of that
	uint64_t faults;    // by the kernel's count
	uint64_t owed;	    // by which `rest` may be too low, since the process ran on
	uint64_t time;
	uint64_t touches; // since the check
	bool is_known;	  // these hold, as their zeros do after an exec
	bool may_share;	  // anonymous pages, with a parent or a child
};

/* The reading was made at `time`, just before the latest touches came. Nothing changes if the
 * process cannot be read. Nor if a new peak has come and gone since: its touches are still needed,
 * and the next reading will tell of it. */
MUST_USE struct error *page_check(uint32_t pid, struct resident_size reading, uint64_t time,
				  struct page_owners *owners, struct page_account *account,
				  bool *is_readable);
