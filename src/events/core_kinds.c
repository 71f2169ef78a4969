#include "events/core_kinds.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>

#include "base/text/number_list.h"
#include "base/text/text.h"
#include "events/pmu_events.h"
#include "os/sysfs.h"

static struct core_kinds kinds;

static int compare_first_cpus(const void *left, const void *right)
{
	const struct core_kind *a = left, *b = right;
	return COMPARE(sysfs_amount(a->cpus), sysfs_amount(b->cpus));
}

/* Only the PMU of a kind of core has the file "cpus". It is empty while they are all offline. */
static bool add_if_core(const char *pmu)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), PMU_FOLDER "/%s/cpus", pmu);
	if (access(path, F_OK) != 0)
		return false;
	struct sysfs_value cpus = sysfs_read("%s", path);
	if (*cpus.text && kinds.count < CORE_KINDS_MAX) {
		struct core_kind *kind = &kinds.of[kinds.count++];
		snprintf(kind->pmu, sizeof(kind->pmu), "%.*s", (int)sizeof(kind->pmu) - 1, pmu);
		snprintf(kind->cpus, sizeof(kind->cpus), "%.*s", (int)sizeof(kind->cpus) - 1,
			 cpus.text);
		kind->type = sysfs_amount(sysfs_read(PMU_FOLDER "/%s/type", pmu).text);
	}
	return true;
}

static uint32_t add_core_pmus(void)
{
	uint32_t found = 0;
	// A server has hundreds of other PMUs to look through.
	DIR *folder = access(PMU_FOLDER "/cpu", F_OK) == 0 ? NULL : opendir(PMU_FOLDER);
	if (!folder)
		return 0;
	for (const struct dirent *entry; (entry = readdir(folder));)
		found += add_if_core(entry->d_name);
	closedir(folder);
	return found;
}

static void read_kinds(void)
{
	kinds.is_hybrid = add_core_pmus() > 1 && kinds.count;
	qsort(kinds.of, kinds.count, sizeof(kinds.of[0]), compare_first_cpus);
	if (!kinds.count)
		kinds.of[kinds.count++] = (struct core_kind){.pmu = "cpu", .type = PERF_TYPE_RAW};
}

const struct core_kinds *core_kinds_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, read_kinds);
	return &kinds;
}

enum core_design core_kind_design(const struct core_kind *kind)
{
	struct cpu_id id = cpu_id_of(sysfs_amount(kind->cpus));
	return core_design_of(&id, kind->pmu);
}

bool core_kind_has_cpu(const struct core_kind *kind, int cpu)
{
	return !kind || number_list_has(kind->cpus, cpu);
}

bool core_kind_is_named(const char *pmu)
{
	return text_starts_with_any(pmu, ANY_OF("cpu_", "armv8_", "armv9_", "apple_"));
}
