/* Time in the calls that read and write files, running or blocked. */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"

static struct error *describe(struct findings *findings, const struct places *places,
			      const struct place *place, struct finding *finding)
{
	(void)places;
	finding->kind = FINDING_IO;
	finding->text = FINDING_TEXT(findings, "I/O calls from here take %s",
				     figure_ns(place->weight).text);
	finding->advice = "Read and write less, in larger pieces, and sync less often.";
	finding->options = "--tree";
	return NULL;
}

struct error *find_io(struct findings *findings)
{
	return findings_add_kinds(findings, TIME_BIT(TIME_IO), describe);
}
