/* Hash functions. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* XXH3, 64 bits, seed 0. Files store it as a checksum, so it can never change. */
uint64_t hash_bytes(const void *data, size_t size);

static inline uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

/* For tables in memory; all bits are usable. */
static inline uint64_t hash_u64(uint64_t value)
{
	__uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	return hash_u64(hash_u64(a) + b);
}
