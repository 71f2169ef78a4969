#include "events/native_events.h"

#ifdef HAVE_PFM

#include <perfmon/pfmlib.h>
#include <string.h>

#include "base/shared_library.h"

/* pfm_perf_encode_arg_t, whose header brings a rival copy of linux/perf_event.h. */
struct encoding {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

// clang-format off
#define PFM_FUNCTIONS(F) \
	F(pfm_initialize) F(pfm_strerror) F(pfm_get_os_event_encoding) F(pfm_get_pmu_info) \
	F(pfm_get_event_info) F(pfm_get_event_attr_info) F(pfm_get_event_next)
// clang-format on

static struct {
	PFM_FUNCTIONS(FUNCTION_POINTER)
} pfm;

static bool initialize(void)
{
	return pfm.pfm_initialize() == PFM_SUCCESS;
}

const char *native_events_missing(void)
{
	static struct shared_library library =
		SHARED_LIBRARY("libpfm.so.4", pfm, PFM_FUNCTIONS, .initialize = initialize);
	return shared_library_missing(&library)
		       ? "native events need libpfm4, which cannot be loaded"
		       : NULL;
}

/* Steps *pmu on to the next one of this CPU's cores. */
static bool next_core_pmu(int *pmu, pfm_pmu_info_t *info)
{
	// The library may know more of them than our header's PFM_PMU_MAX.
	for (int code = PFM_SUCCESS;
	     !native_events_missing() && (code == PFM_SUCCESS || code == PFM_ERR_NOTSUPP);) {
		*info = (pfm_pmu_info_t){.size = sizeof(*info)};
		code = pfm.pfm_get_pmu_info(++*pmu, info);
		if (code == PFM_SUCCESS && info->is_present && info->type == PFM_PMU_TYPE_CORE)
			return true;
	}
	return false;
}

const char *native_events_model(void)
{
	pfm_pmu_info_t info;
	for (int pmu = PFM_PMU_NONE; next_core_pmu(&pmu, &info);)
		if (pmu != PFM_PMU_INTEL_X86_ARCH)
			return info.desc;
	return NULL;
}

static void offer_unit_masks(struct suggestions *nearest, const pfm_event_info_t *event)
{
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t info = {.size = sizeof(info)};
		if (pfm.pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &info) == PFM_SUCCESS &&
		    info.type == PFM_ATTR_UMASK)
			suggestions_offer(nearest, info.name);
	}
}

/* Offers every event's name or, if `only` is given, the unit masks of the event that begins it. */
static void offer(struct suggestions *nearest, const char *only)
{
	pfm_pmu_info_t info;
	for (int pmu = PFM_PMU_NONE; next_core_pmu(&pmu, &info);) {
		for (int i = info.first_event; i >= 0; i = pfm.pfm_get_event_next(i)) {
			pfm_event_info_t event = {.size = sizeof(event)};
			if (pfm.pfm_get_event_info(i, PFM_OS_NONE, &event) != PFM_SUCCESS)
				continue;
			size_t length = strlen(event.name);
			if (!only)
				suggestions_offer(nearest, event.name);
			else if (strncasecmp(only, event.name, length) == 0 &&
				 strchr(":.", only[length]))
				offer_unit_masks(nearest, &event);
		}
	}
}

void native_events_offer(struct suggestions *nearest)
{
	offer(nearest, NULL);
}

static struct error *refuse_attributes(const char *name, int code)
{
	struct suggestions nearest = {.wanted = name + strcspn(name, ":.")};
	nearest.wanted += *nearest.wanted != '\0';
	offer(&nearest, name);
	return suggestions_advise(
		&nearest, error_new(ERROR_OTHER, "event '%s': %s", name, pfm.pfm_strerror(code)));
}

struct error *native_event_encode(const char *name, struct event_term *out,
				  enum event_domain *domain)
{
	struct perf_event_attr attr = {.size = sizeof(attr)};
	struct encoding encoding = {.attr = &attr, .size = sizeof(encoding)};
	int code = native_events_missing()
			   ? PFM_ERR_NOTFOUND
			   : pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3,
							   PFM_OS_PERF_EVENT, &encoding);
	if (code == PFM_ERR_NOTFOUND || code == PFM_ERR_INVAL || code == PFM_ERR_NOTSUPP)
		return error_new(ERROR_NOT_FOUND, "unknown event '%s'", name);
	if (code != PFM_SUCCESS)
		return code == PFM_ERR_NOMEM ? error_no_memory() : refuse_attributes(name, code);
	if (attr.exclude_host || (attr.exclude_user && attr.exclude_kernel))
		return error_new(ERROR_UNSUPPORTED,
				 "event '%s': a guest or a hypervisor cannot be counted", name);
	*out = (struct event_term){.config = attr.config,
				   .config1 = attr.config1,
				   .config2 = attr.config2,
				   .type = attr.type,
				   .weight = 1};
	if (attr.exclude_user != attr.exclude_kernel)
		*domain = attr.exclude_user ? EVENT_DOMAIN_KERNEL : EVENT_DOMAIN_USER;
	return NULL;
}

#else

const char *native_events_missing(void)
{
	return "native events need libpfm4, and this Sonde was built without it";
}

const char *native_events_model(void)
{
	return NULL;
}

struct error *native_event_encode(const char *name, struct event_term *out,
				  enum event_domain *domain)
{
	(void)out;
	(void)domain;
	return error_new(ERROR_NOT_FOUND, "unknown event '%s'", name);
}

void native_events_offer(struct suggestions *nearest)
{
	(void)nearest;
}

#endif
