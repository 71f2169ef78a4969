/* The kernel's time for memory that the program touches for the first time. */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"

static struct error *describe(struct findings *findings, const struct places *places,
			      const struct place *place, struct finding *finding)
{
	(void)places;
	finding->kind = FINDING_PAGE_FAULTS;
	finding->text = FINDING_TEXT(
		findings, "the kernel takes %s to supply the fresh pages that are touched here",
		figure_ns(place->weight).text);
	finding->advice =
		"Keep and reuse large buffers instead of freeing them, or ask for huge pages.";
	finding->options = "--tree";
	return NULL;
}

struct error *find_page_faults(struct findings *findings)
{
	return findings_add_kinds(findings, TIME_BIT(TIME_PAGE_FAULT), describe);
}
