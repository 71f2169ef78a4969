#include "events/cpu_id.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/sysfs.h"

struct arm_name {
	uint32_t implementer, part;
	const char *name;
};

static const struct arm_name arm_vendors[] = {
	{0x41, 0, "ARM"},
	{0x42, 0, "Broadcom"},
	{0x43, 0, "Cavium"},
	{0x46, 0, "Fujitsu"},
	{0x48, 0, "HiSilicon"},
	{0x4e, 0, "NVIDIA"},
	{0x51, 0, "Qualcomm"},
	{0x61, 0, "Apple"},
	{0x6d, 0, "Microsoft"},
	{0xc0, 0, "Ampere"},
	{0},
};

static const struct arm_name arm_parts[] = {
	{0x41, 0xd03, "Cortex-A53"},
	{0x41, 0xd05, "Cortex-A55"},
	{0x41, 0xd07, "Cortex-A57"},
	{0x41, 0xd08, "Cortex-A72"},
	{0x41, 0xd0b, "Cortex-A76"},
	{0x41, 0xd0c, "Neoverse-N1"},
	{0x41, 0xd40, "Neoverse-V1"},
	{0x41, 0xd49, "Neoverse-N2"},
	{0x41, 0xd4f, "Neoverse-V2"},
	{0x41, 0xd84, "Neoverse-V3"},
	{0x41, 0xd8e, "Neoverse-N3"},
	{0x43, 0x0af, "ThunderX2"},
	{0x46, 0x001, "A64FX"},
	{0x6d, 0xd49, "Azure-Cobalt-100"},
	{0xc0, 0xac3, "Ampere-1"},
	{0xc0, 0xac4, "Ampere-1a"},
	{0},
};

static const char *find_name(const struct arm_name *names, uint32_t implementer, uint32_t part)
{
	while (names->name && (names->implementer != implementer || names->part != part))
		names++;
	return names->name;
}

static struct cpu_id arm_id(uint32_t implementer, uint32_t variant, uint32_t part,
			    uint32_t revision)
{
	struct cpu_id id = {.family = 8,
			    .model = part,
			    .stepping = variant << 4 | revision,
			    .is_arm = true,
			    .arm_implementer = implementer};
	const char *vendor = find_name(arm_vendors, implementer, 0);
	const char *brand = find_name(arm_parts, implementer, part);
	if (vendor)
		snprintf(id.vendor, sizeof(id.vendor), "%s", vendor);
	else
		snprintf(id.vendor, sizeof(id.vendor), "implementer 0x%02x", implementer);
	if (brand)
		snprintf(id.brand, sizeof(id.brand), "%s", brand);
	else
		snprintf(id.brand, sizeof(id.brand), "part 0x%03x", part);
	return id;
}

static uint32_t number_in(const char *cpuinfo, const char *key)
{
	return strtoul(sysfs_field(cpuinfo, key).text, NULL, 0);
}

struct cpu_id cpu_id_parse(const char *cpuinfo)
{
	if (*sysfs_field(cpuinfo, "CPU implementer").text)
		return arm_id(number_in(cpuinfo, "CPU implementer"),
			      number_in(cpuinfo, "CPU variant"), number_in(cpuinfo, "CPU part"),
			      number_in(cpuinfo, "CPU revision"));
	struct cpu_id id = {.family = number_in(cpuinfo, "cpu family"),
			    .model = number_in(cpuinfo, "model"),
			    .stepping = number_in(cpuinfo, "stepping")};
	struct sysfs_value brand = sysfs_field(cpuinfo, "model name");
	if (!*brand.text)
		brand = sysfs_field(cpuinfo, "cpu"); // as on POWER
	snprintf(id.brand, sizeof(id.brand), "%.*s", (int)sizeof(id.brand) - 1, brand.text);
	snprintf(id.vendor, sizeof(id.vendor), "%.*s", (int)sizeof(id.vendor) - 1,
		 sysfs_field(cpuinfo, "vendor_id").text);
	return id;
}

static struct cpu_id first_cpu;

/* Only once, since some kernels measure the frequency for milliseconds at each reading. */
static void read_first_cpu(void)
{
	first_cpu = cpu_id_parse(sysfs_read("/proc/cpuinfo").text);
}

struct cpu_id cpu_id_of(uint32_t cpu)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t midr = strtoull(
		sysfs_read(CPU_FOLDER "/cpu%u/regs/identification/midr_el1", cpu).text, NULL, 16);
	if (midr)
		return arm_id(midr >> 24 & 0xff, midr >> 20 & 0xf, midr >> 4 & 0xfff, midr & 0xf);
	pthread_once(&once, read_first_cpu);
	return first_cpu;
}
