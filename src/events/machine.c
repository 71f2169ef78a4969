#include "events/machine.h"

#include <sched.h>
#include <sys/utsname.h>

#include "arch/processor.h"
#include "base/text/number_list.h"
#include "base/text/text.h"
#include "events/cpu_id.h"
#include "os/sysfs.h"

#define NODE_FOLDER "/sys/devices/system/node"

const char *const cache_kind_names[] = {"data", "instruction", "unified"};

static double read_cpus(void)
{
	return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

/* The nominal frequency where the driver gives it, else the first CPU's at this moment. Arm's
 * /proc/cpuinfo has none. */
static double read_mhz(void)
{
	uint64_t khz = sysfs_amount(sysfs_read(CPU_FOLDER "/cpu0/cpufreq/base_frequency").text);
	if (khz)
		return (double)khz / 1000;
	double mhz = strtod(sysfs_field(sysfs_read("/proc/cpuinfo").text, "cpu MHz").text, NULL);
	if (mhz > 0)
		return mhz;
	khz = 1000 * sysfs_amount(sysfs_read(CPU_FOLDER "/cpu0/acpi_cppc/nominal_freq").text)
		      ?: sysfs_amount(sysfs_read(CPU_FOLDER "/cpu0/cpufreq/scaling_cur_freq").text);
	return (double)khz / 1000;
}

static double read_line_bytes(void)
{
	uint64_t bytes =
		sysfs_amount(sysfs_read(CPU_FOLDER "/cpu0/cache/index0/coherency_line_size").text);
	// On Arm the kernel knows only what the firmware tells it, and libc asks the processor.
	return bytes ? (double)bytes : (double)MAX(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 0);
}

const struct machine_constant machine_constants[] = {
	{"cpus", read_cpus},
	{"cpu-mhz", read_mhz},
	{"cache-line-bytes", read_line_bytes},
	{0},
};

static bool keep(struct machine *machine, const char *text, const char **out)
{
	*out = arena_strdup(&machine->text, text);
	return *out;
}

/* The highest number of a list such as "0-3,8-11". */
static uint32_t last_of(const char *list)
{
	const char *start = list + strlen(list);
	while (start > list && !strchr(",-", start[-1]))
		start--;
	return sysfs_amount(start);
}

bool machine_list_cpus(cpu_list *out)
{
	cpu_set_t allowed[MACHINE_MOST_CPUS / CPU_SETSIZE] = {0};
	sched_getaffinity(0, sizeof(allowed), allowed);
	struct sysfs_value online = sysfs_read(CPU_FOLDER "/online");
	int allowed_left = CPU_COUNT_S(sizeof(allowed), allowed);
	for (uint32_t cpu = 0, last = last_of(online.text); cpu <= last || allowed_left; cpu++) {
		bool is_allowed = CPU_ISSET_S(cpu, sizeof(allowed), allowed);
		allowed_left -= is_allowed;
		if ((is_allowed || number_list_has(online.text, cpu)) &&
		    !vec_push(out, (struct machine_cpu){(int)cpu, is_allowed}))
			return false;
	}
	return true;
}

/* A core or a socket is counted at the first of its CPUs. */
static void count_cores(struct machine *machine)
{
	uint32_t last = last_of(sysfs_read(CPU_FOLDER "/online").text);
	for (uint32_t cpu = 0; cpu <= last; cpu++) {
		struct sysfs_value core =
			sysfs_read(CPU_FOLDER "/cpu%u/topology/thread_siblings_list", cpu);
		struct sysfs_value socket =
			sysfs_read(CPU_FOLDER "/cpu%u/topology/core_siblings_list", cpu);
		machine->cores += *core.text && sysfs_amount(core.text) == cpu;
		machine->sockets += *socket.text && sysfs_amount(socket.text) == cpu;
	}
}

static bool describe_processor(struct machine *machine)
{
	struct cpu_id id = cpu_id_of(0);
	machine->family = id.family;
	machine->model = id.model;
	machine->stepping = id.stepping;
	machine->cpus = (uint32_t)read_cpus();
	machine->mhz = read_mhz();
	machine->is_virtual = processor_is_virtual();
	count_cores(machine);
	return keep(machine, id.vendor, &machine->vendor) &&
	       keep(machine, id.brand, &machine->brand);
}

static struct sysfs_value cache_file(unsigned index, const char *name)
{
	return sysfs_read(CPU_FOLDER "/cpu0/cache/index%u/%s", index, name);
}

static bool list_caches(struct machine *machine)
{
	for (unsigned i = 0; *cache_file(i, "type").text; i++) {
		struct machine_cache cache = {
			.level = sysfs_amount(cache_file(i, "level").text),
			.line_bytes = sysfs_amount(cache_file(i, "coherency_line_size").text),
			.ways = sysfs_amount(cache_file(i, "ways_of_associativity").text),
			.bytes = sysfs_amount(cache_file(i, "size").text),
		};
		while (cache.kind < CACHE_UNIFIED &&
		       strcasecmp(cache_kind_names[cache.kind], cache_file(i, "type").text) != 0)
			cache.kind++;
		if (sysfs_amount(cache_file(i, "number_of_sets").text) == 1)
			cache.ways = FULLY_ASSOCIATIVE;
		if (!keep(machine, cache_file(i, "shared_cpu_list").text, &cache.cpus) ||
		    !vec_push(&machine->caches, cache))
			return false;
	}
	return true;
}

static bool list_nodes(struct machine *machine)
{
	struct sysfs_value online = sysfs_read(NODE_FOLDER "/online");
	for (uint32_t i = 0, last = last_of(online.text); i <= last; i++) {
		if (!number_list_has(online.text, i))
			continue;
		struct sysfs_value memory = sysfs_read(NODE_FOLDER "/node%u/meminfo", i);
		struct machine_node node = {
			.number = i,
			.memory_bytes = sysfs_amount(sysfs_field(memory.text, "MemTotal").text)};
		if (!keep(machine, sysfs_read(NODE_FOLDER "/node%u/cpulist", i).text, &node.cpus) ||
		    !keep(machine, sysfs_read(NODE_FOLDER "/node%u/distance", i).text,
			  &node.distances) ||
		    !vec_push(&machine->nodes, node))
			return false;
	}
	return true;
}

static bool describe_memory(struct machine *machine)
{
	struct sysfs_value info = sysfs_read("/proc/meminfo");
	machine->memory_bytes = sysfs_amount(sysfs_field(info.text, "MemTotal").text);
	machine->available_bytes = sysfs_amount(sysfs_field(info.text, "MemAvailable").text);
	machine->page_bytes = sysconf(_SC_PAGESIZE);
	// The policy in force is the one in brackets.
	struct sysfs_value policies = sysfs_read("/sys/kernel/mm/transparent_hugepage/enabled");
	char *rest = policies.text;
	strsep(&rest, "[");
	return keep(machine, strsep(&rest, "]") ?: "", &machine->huge_pages);
}

struct error *machine_describe(struct machine *out)
{
	struct utsname system = {0};
	uname(&system);
	bool described = keep(out, system.nodename, &out->host) &&
			 keep(out, system.machine, &out->arch) &&
			 keep(out, system.release, &out->kernel) && describe_processor(out) &&
			 list_caches(out) && processor_list_tlbs(&out->tlbs) && list_nodes(out) &&
			 describe_memory(out);
	return described ? NULL : error_no_memory();
}

void machine_fini(struct machine *machine)
{
	vec_fini(&machine->caches);
	vec_fini(&machine->tlbs);
	vec_fini(&machine->nodes);
	arena_fini(&machine->text);
}
