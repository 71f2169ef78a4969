/* Lists the places at which a program might make system calls, with a guess at how likely each is
 * to take time. */
#pragma once

#include "arch/syscall_sites.h"
#include "process/address_space.h"

struct found_site {
	uint64_t elf_addr;
	struct syscall_site site;
};

typedef VEC(struct found_site) found_sites;

/* Nearly all calls are made by the C library, or by a program that has none. NULL if that is not
 * mapped yet. */
const struct mapping *site_search_choose_module(const struct address_space *space);

/* False without memory. */
MUST_USE bool site_search_module(const struct mapping *mapping, found_sites *out);

/* Above 0. `program` is the executable, whose imports tell of its calls; it may be NULL. */
float site_search_likelihood(const struct syscall_site *site, const struct module *program);

/* The site at an address of a mapped file, if there is one. */
bool site_search_at(const struct mapping *mapping, uint64_t runtime_addr, struct syscall_site *out);
