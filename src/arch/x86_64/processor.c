#include "arch/processor.h"

#ifdef __x86_64__

#include <cpuid.h>

struct leaf {
	uint32_t eax, ebx, ecx, edx;
};

/* Zeros for a leaf that the processor lacks. */
static struct leaf ask(uint32_t number, uint32_t part)
{
	struct leaf leaf = {0};
	__get_cpuid_count(number, part, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

static bool processor_is_intel(void)
{
	return ask(0, 0).ebx == signature_INTEL_ebx;
}

bool processor_is_virtual(void)
{
	return ask(1, 0).ecx >> 31;
}

static bool add(tlb_list *tlbs, struct machine_tlb tlb)
{
	return !tlb.entries || vec_push(tlbs, tlb);
}

/* Leaf 0x18, from Ice Lake on. TLBs for loads only and for stores only are both data TLBs. */
static bool list_intel_parameters(tlb_list *tlbs)
{
	static const char *const pages[] = {
		"",   "4K",    "2M",	"4K/2M",    "4M",    "4K/4M",	 "2M/4M",    "4K/2M/4M",
		"1G", "4K/1G", "2M/1G", "4K/2M/1G", "4M/1G", "4K/4M/1G", "2M/4M/1G", "4K/2M/4M/1G",
	};
	enum { NONE, INSTRUCTION = 2, UNIFIED, MOST_PARTS = 64 };
	uint32_t last = MIN(ask(0x18, 0).eax, MOST_PARTS);
	for (uint32_t part = 0; part <= last; part++) {
		struct leaf leaf = ask(0x18, part);
		uint32_t type = leaf.edx & 0x1f, ways = leaf.ebx >> 16;
		struct machine_tlb tlb = {.kind = CACHE_DATA,
					  .level = leaf.edx >> 5 & 7,
					  .entries = ways * leaf.ecx,
					  .ways = leaf.edx & 0x100 ? FULLY_ASSOCIATIVE : ways,
					  .pages = pages[leaf.ebx & 0xf]};
		if (type == INSTRUCTION || type == UNIFIED)
			tlb.kind = type == UNIFIED ? CACHE_UNIFIED : CACHE_INSTRUCTION;
		if (type != NONE && !add(tlbs, tlb))
			return false;
	}
	return true;
}

/* The descriptors of leaf 2 that the cores from Nehalem to Cascade Lake give. */
static const struct {
	uint8_t code;
	struct machine_tlb tlb;
} intel_descriptors[] = {
	{0x03, {.kind = CACHE_DATA, .level = 1, .entries = 64, .ways = 4, .pages = "4K"}},
	{0x55,
	 {.kind = CACHE_INSTRUCTION,
	  .level = 1,
	  .entries = 7,
	  .ways = FULLY_ASSOCIATIVE,
	  .pages = "2M/4M"}},
	{0x5a, {.kind = CACHE_DATA, .level = 1, .entries = 32, .ways = 4, .pages = "2M/4M"}},
	{0x63, {.kind = CACHE_DATA, .level = 1, .entries = 32, .ways = 4, .pages = "2M/4M"}},
	{0x63, {.kind = CACHE_DATA, .level = 1, .entries = 4, .ways = 4, .pages = "1G"}},
	{0x76,
	 {.kind = CACHE_INSTRUCTION,
	  .level = 1,
	  .entries = 8,
	  .ways = FULLY_ASSOCIATIVE,
	  .pages = "2M/4M"}},
	{0xb2, {.kind = CACHE_INSTRUCTION, .level = 1, .entries = 64, .ways = 4, .pages = "4K"}},
	{0xb5, {.kind = CACHE_INSTRUCTION, .level = 1, .entries = 64, .ways = 8, .pages = "4K"}},
	{0xb6, {.kind = CACHE_INSTRUCTION, .level = 1, .entries = 128, .ways = 8, .pages = "4K"}},
	{0xc1, {.kind = CACHE_UNIFIED, .level = 2, .entries = 1024, .ways = 8, .pages = "4K/2M"}},
	{0xc3, {.kind = CACHE_UNIFIED, .level = 2, .entries = 1536, .ways = 6, .pages = "4K/2M"}},
	{0xc3, {.kind = CACHE_UNIFIED, .level = 2, .entries = 16, .ways = 4, .pages = "1G"}},
	{0xca, {.kind = CACHE_UNIFIED, .level = 2, .entries = 512, .ways = 4, .pages = "4K"}},
};

static bool list_intel_descriptors(tlb_list *tlbs)
{
	struct leaf leaf = ask(2, 0);
	// The lowest byte is a count, and a register with its top bit set holds no descriptors.
	uint32_t words[] = {leaf.eax & ~0xffU, leaf.ebx, leaf.ecx, leaf.edx};
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = words[i] >> 31 ? 0 : words[i];
	for (size_t i = 0; i < COUNT_OF(intel_descriptors); i++)
		if (memchr(words, intel_descriptors[i].code, sizeof(words)) &&
		    !add(tlbs, intel_descriptors[i].tlb))
			return false;
	return true;
}

/* Each register holds a data TLB in its upper half, and an instruction TLB in its lower. */
static bool add_amd_pair(tlb_list *tlbs, uint32_t level, uint32_t word, const char *pages)
{
	// A second-level TLB gives the least of a range of ways.
	static const uint32_t coded_ways[16] = {0,  1, 2,  3,  4,  6,  8,   0,
						16, 0, 32, 48, 64, 96, 128, FULLY_ASSOCIATIVE};
	for (enum cache_kind kind = CACHE_DATA; kind <= CACHE_INSTRUCTION; kind++) {
		uint32_t half = kind == CACHE_DATA ? word >> 16 : word & 0xffff;
		struct machine_tlb tlb = {.kind = kind,
					  .level = level,
					  .entries = half & 0xfff,
					  .ways = coded_ways[half >> 12],
					  .pages = pages};
		if (level == 1) {
			tlb.entries = half & 0xff;
			tlb.ways = half >> 8 == 0xff ? FULLY_ASSOCIATIVE : half >> 8;
		}
		// From Zen 5 on, one bit says that these sizes are in units of 32. A hypervisor may
		// hide it, but no such core has so small a TLB.
		bool is_from_zen_5 = (ask(1, 0).eax >> 20 & 0xff) + 0xf >= 0x1a;
		if (level == 2 &&
		    (ask(0x80000021, 0).eax >> 14 & 1 || (is_from_zen_5 && tlb.entries <= 128)))
			tlb.entries *= 32;
		if (!add(tlbs, tlb))
			return false;
	}
	return true;
}

bool processor_list_tlbs(tlb_list *tlbs)
{
	if (processor_is_intel())
		return list_intel_parameters(tlbs) && (tlbs->count || list_intel_descriptors(tlbs));
	struct leaf first = ask(0x80000005, 0), second = ask(0x80000006, 0);
	return add_amd_pair(tlbs, 1, first.ebx, "4K") && add_amd_pair(tlbs, 1, first.eax, "2M") &&
	       add_amd_pair(tlbs, 2, second.ebx, "4K") && add_amd_pair(tlbs, 2, second.eax, "2M");
}

#endif
