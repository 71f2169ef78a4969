/* One screen of the browser, between its head and its foot. */
#pragma once

#include "report/terminal/model.h"
#include "report/terminal/screen.h"

enum pane_id {
	PANE_SUMMARY,
	PANE_FUNCTIONS,
	PANE_TREE,
	PANE_INVERTED,
	PANE_CALLERS,
	PANE_SOURCE,
	PANE_FLAME,
	PANE_TIMELINE,
	PANE_OUTPUT,
	PANE_NOTES,
	PANE_HELP,
	PANE_COUNT,
};

/* What the browser and its panes tell each other. */
struct pane_host {
	struct model model;
	struct screen_facts screen;
	int top, height;       // of the pane
	enum pane_id shown;    // a pane may change it
	char detail[1024];     // of what the cursor is on; a pane sets it as it draws
	const char *more_help; // on the keys of `top`; or NULL
	struct error *(*write_output)(void *context, FILE *stream); // of a launched program
	void *context;
};

/* A pane is a zeroed struct of `size` bytes that begins with this. */
struct pane {
	struct pane_host *host;
	enum pane_id id;
};

struct pane_ops {
	size_t size;
	void (*fini)(struct pane *pane);

	/* Before any of the others, once the model or the width has changed, or the pane has come
	 * into view. `is_entered` says the last: it then follows the chosen function. */
	struct error *(*update)(struct pane *pane, bool is_stale, bool is_entered);
	struct error *(*draw)(struct pane *pane);

	/* A key that it has no use for is no error. The mouse's `y` is within the pane. */
	struct error *(*press)(struct pane *pane, struct press press);

	/* Moves to the next match of the search, or the last if `step` is -1; if 0, the nearest.
	 * NULL if it has nothing to search. */
	struct error *(*find)(struct pane *pane, int step);
};

extern const struct pane_ops list_pane_ops, text_pane_ops, flame_pane_ops, timeline_pane_ops;

/* A cursor in a list that is longer than the pane. */
struct scroller {
	uint32_t at, top;
};

/* False for a key that moves no cursor. */
bool scroller_move(struct scroller *scroller, int key, uint32_t count, int height);
void scroller_keep_in_view(struct scroller *scroller, uint32_t count, int height);

/* As pane_ops.find, for any list. Its error says that nothing matches. */
MUST_USE struct error *scroller_find(struct scroller *scroller, uint32_t count, int step,
				     bool (*matches)(const void *context, uint32_t index),
				     const void *context);

/* Text with tones, as the writers of reports give it. Zeroed, it is empty. */
struct toned_text {
	struct buffer bytes;
	VEC(const char *) lines;
};

typedef struct error *text_writer(void *context, FILE *stream, struct text_style style);

MUST_USE struct error *toned_text_fill(struct toned_text *text, unsigned width, text_writer *write,
				       void *context);
void toned_text_fini(struct toned_text *text);

/* Sets the host's detail to a function's whole name and place, after `prefix`. */
void pane_describe(struct pane_host *host, const char *prefix, const struct group *group);
