#include "report/shapes/balance.h"

enum { MAX_MPI_CALLS_SHOWN = 10 };

static const char *const parallel_state_words[PARALLEL_STATE_COUNT] = {
	"Computing",	   "MPI", "OpenMP waits", "Other waits",
	"OpenMP overhead", "I/O", "CPU waits",	  "No stack"};

static bool is_across_ranks(const struct balance *balance)
{
	return balance->members.across == ACROSS_RANKS;
}

static bool has_split(const struct balance *balance)
{
	const uint64_t *weights = balance->states.weights;
	return weights[PARALLEL_MPI] || weights[PARALLEL_OPENMP_WAIT] ||
	       weights[PARALLEL_OPENMP_OVERHEAD];
}

static bool shows_state(const struct report_context *report, const struct balance *balance,
			enum parallel_state state)
{
	return balance->states.weights[state] >= MAX(report_least_weight(report), 1);
}

/* A rank, or a thread's id. */
static uint32_t id_of_max(const struct report_context *report, const struct balance *balance,
			  const struct spread *spread)
{
	const struct profile *profile = report->view->profile;
	const struct profile_thread *thread = &profile->threads.items[spread->thread_of_max];
	if (!is_across_ranks(balance))
		return thread->tid;
	return spread->max ? profile->processes.items[thread->process].rank
			   : balance->members.ids.items[0];
}

static double mean_amount(const struct report_context *report, const struct balance *balance,
			  const struct spread *spread)
{
	return view_amount(report->view, 1) * spread_mean(spread, &balance->members);
}

static void add_spread_columns(const struct balance *balance, struct table *table, bool with_saving)
{
	table_add_optional_column(table, "Min", CELL_FIGURE, COLUMN_DETAIL);
	table_add_optional_column(table, "Mean", CELL_FIGURE, COLUMN_DETAIL);
	table_add_optional_column(table, "Max", CELL_FIGURE, COLUMN_STATISTIC);
	table_add_optional_column(table, is_across_ranks(balance) ? "Rank" : "TID", CELL_FIGURE,
				  COLUMN_STATISTIC);
	if (with_saving)
		table_add_optional_column(table, "Saving", CELL_FIGURE, COLUMN_LAST_STATISTIC);
}

static void add_spread(const struct report_context *report, const struct balance *balance,
		       struct table *table, const struct spread *spread)
{
	char id[16];
	snprintf(id, sizeof(id), "%u", id_of_max(report, balance, spread));
	report_add_amount(report, table, spread->min);
	report_add_amount(report, table, spread->sum / balance->members.ids.count);
	report_add_amount(report, table, spread->max);
	table_add(table, TONE_FAINT, spread->max ? id : "-");
}

static void add_saving(const struct report_context *report, const struct balance *balance,
		       struct table *table, uint64_t weight)
{
	uint32_t count = balance->members.ids.count;
	table_add(table, weight ? tone_of_share(report_share(report, weight) * count) : TONE_FAINT,
		  weight ? figure_amount(report->view, view_amount(report->view, weight)).text
			 : "-");
}

struct error *balance_write_split(const struct report_context *report,
				  const struct balance *balance)
{
	struct text_style style = report->options->style;
	if (balance->of_self || (balance->of_state && has_split(balance))) {
		const char *member = is_across_ranks(balance) ? "rank" : "thread";
		paragraph_write(
			report->stream, style, NULL,
			"Min, mean and max are of self time over %s %ss, with the %s that has the max. "
			"Saving is what perfect balance would gain, in a function and all that it calls.",
			figure_count(balance->members.ids.count).text, member, member);
		fputc('\n', report->stream);
	}
	if (!has_split(balance))
		return NULL;
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Share", CELL_FIGURE);
	table_add_column(&table, amount_title(report->view), CELL_FIGURE);
	if (balance->of_state)
		add_spread_columns(balance, &table, true);
	table_add_column(&table, "Spent on", CELL_NAME);
	for (enum parallel_state state = 0; state < PARALLEL_STATE_COUNT; state++) {
		uint64_t weight = balance->states.weights[state];
		if (!shows_state(report, balance, state))
			continue;
		report_add_share(report, &table, weight, false);
		report_add_amount(report, &table, weight);
		if (balance->of_state)
			add_spread(report, balance, &table, &balance->of_state[state]);
		// Uneven waiting is the effect, and evening it out gains nothing.
		if (balance->of_state && state == PARALLEL_COMPUTING)
			add_saving(report, balance, &table, balance->savings.whole);
		else if (balance->of_state)
			table_add(&table, TONE_PLAIN, NULL);
		table_add(&table, TONE_PLAIN, parallel_state_words[state]);
	}
	TRY(table_write(&table, report->stream, style));
	fputc('\n', report->stream);
	return NULL;
}

void balance_drop_mpi_rows(struct report_context *report, const struct balance *balance)
{
	if (!balance->mpi_calls.count || !report->options->limit)
		return;
	uint32_t kept = 0;
	vec_each(row, &report->flat.rows)
		if (!balance->is_inside_mpi[row->group])
			report->flat.rows.items[kept++] = *row;
	report->flat.rows.count = kept;
}

struct error *balance_write_mpi_calls(const struct report_context *report,
				      const struct balance *balance)
{
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Total", CELL_FIGURE);
	table_add_column(&table, amount_title(report->view), CELL_FIGURE);
	if (balance->of_mpi_call)
		add_spread_columns(balance, &table, false);
	table_add_column(&table, "Inside MPI", CELL_NAME);
	for (uint32_t i = 0; i < MIN(balance->mpi_calls.count, MAX_MPI_CALLS_SHOWN); i++) {
		const struct mpi_call *call = &balance->mpi_calls.items[i];
		if (call->weight < report_least_weight(report))
			break;
		report_add_share(report, &table, call->weight, true);
		report_add_amount(report, &table, call->weight);
		if (balance->of_mpi_call)
			add_spread(report, balance, &table, &balance->of_mpi_call[call->group]);
		table_add(&table, TONE_PLAIN, flat_group(&report->flat, call->group)->name);
	}
	if (table.cells.count)
		fputc('\n', report->stream);
	return table_write(&table, report->stream, report->options->style);
}

static bool splits_rows(const struct report_context *report, const struct balance *balance)
{
	return has_split(balance) && !group_by_is_code(report->options->by);
}

void balance_add_columns(const struct report_context *report, const struct balance *balance,
			 struct table *table)
{
	if (balance->of_self)
		add_spread_columns(balance, table, true);
	for (enum parallel_state state = 0;
	     splits_rows(report, balance) && state < PARALLEL_STATE_COUNT; state++)
		if (shows_state(report, balance, state))
			table_add_optional_column(table, parallel_state_words[state], CELL_FIGURE,
						  state == PARALLEL_COMPUTING ||
								  parallel_state_waits(state)
							  ? COLUMN_STATISTIC
							  : COLUMN_DETAIL);
}

void balance_add_cells(const struct report_context *report, const struct balance *balance,
		       struct table *table, uint32_t group)
{
	if (balance->of_self) {
		add_spread(report, balance, table, &balance->of_self[group]);
		add_saving(report, balance, table, balance->savings.of_group[group]);
	}
	for (enum parallel_state state = 0;
	     splits_rows(report, balance) && state < PARALLEL_STATE_COUNT; state++)
		if (shows_state(report, balance, state))
			report_add_amount(report, table, balance->self_in[group][state]);
}

static void record_spread(struct report_context *report, const struct balance *balance,
			  const struct spread *spread, uint64_t saving)
{
	static const char *const keys[][5] = {
		[ACROSS_RANKS] = {"rank_min", "rank_mean", "rank_max", "rank_of_max",
				  "rank_saving"},
		[ACROSS_THREADS] = {"thread_min", "thread_mean", "thread_max", "thread_of_max",
				    "thread_saving"},
	};
	double values[] = {
		view_amount(report->view, spread->min), mean_amount(report, balance, spread),
		view_amount(report->view, spread->max), id_of_max(report, balance, spread),
		view_amount(report->view, saving),
	};
	for (size_t i = 0; i < COUNT_OF(values); i++)
		records_number(&report->records, keys[balance->members.across][i], values[i]);
}

static void write_json_part(struct report_context *report, const struct balance *balance,
			    uint64_t weight, const struct spread *spreads, uint32_t key,
			    uint64_t saving)
{
	json_number(&report->records.json, "total", view_amount(report->view, weight));
	json_number(&report->records.json, "total_share", report_share(report, weight));
	if (spreads)
		record_spread(report, balance, &spreads[key], saving);
	json_end_object(&report->records.json);
}

void balance_write_json(struct report_context *report, const struct balance *balance)
{
	struct json *json = &report->records.json;
	if (balance->members.ids.count)
		json_unsigned(json, is_across_ranks(balance) ? "ranks" : "threads",
			      balance->members.ids.count);
	if (!has_split(balance))
		return;
	json_begin_object(json, "split");
	for (enum parallel_state state = 0; state < PARALLEL_STATE_COUNT; state++) {
		json_break_line(json);
		json_begin_object(json, parallel_state_keys[state]);
		write_json_part(report, balance, balance->states.weights[state], balance->of_state,
				state, state == PARALLEL_COMPUTING ? balance->savings.whole : 0);
	}
	json_end_object(json);
	json_begin_array(json, "mpi_calls");
	vec_each(call, &balance->mpi_calls) {
		records_begin_line(json);
		json_string(json, "name", flat_group(&report->flat, call->group)->name);
		write_json_part(report, balance, call->weight, balance->of_mpi_call, call->group,
				0);
	}
	json_end_array(json);
}

void balance_record_row(struct report_context *report, const struct balance *balance,
			uint32_t group)
{
	group = group == NO_INDEX ? 0 : group;
	if (balance->of_self)
		record_spread(report, balance, &balance->of_self[group],
			      balance->savings.of_group[group]);
	for (enum parallel_state state = 0; has_split(balance) && state < PARALLEL_STATE_COUNT;
	     state++)
		records_number(&report->records, parallel_state_keys[state],
			       view_amount(report->view, balance->self_in[group][state]));
}
