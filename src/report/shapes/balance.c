#include "report/shapes/balance.h"

enum { MAX_MPI_CALLS_SHOWN = 10 };

static const char *const pursuit_words[PURSUIT_COUNT] = {"Computing", "MPI", "OpenMP waits",
							 "Other waits"};

static bool is_across_ranks(const struct balance *balance)
{
	return balance->members.across == ACROSS_RANKS;
}

static bool has_split(const struct balance *balance)
{
	return balance->pursuits.weights[PURSUIT_MPI] ||
	       balance->pursuits.weights[PURSUIT_OPENMP_WAIT];
}

/* A rank, or a thread's id. */
static uint32_t id_of_max(const struct sheet *sheet, const struct balance *balance,
			  const struct spread *spread)
{
	uint32_t id = balance->members.ids.items[spread->member_of_max];
	return is_across_ranks(balance) ? id : sheet->view->profile->threads.items[id].tid;
}

static double mean_amount(const struct sheet *sheet, const struct balance *balance,
			  const struct spread *spread)
{
	return view_amount(sheet->view, 1) * spread_mean(spread, &balance->members);
}

/* If the work were shared evenly, the member with the most would be done so much sooner. */
static double saving(const struct sheet *sheet, const struct balance *balance,
		     const struct spread *spread)
{
	return fmax(view_amount(sheet->view, spread->max) - mean_amount(sheet, balance, spread), 0);
}

static void add_spread_columns(const struct balance *balance, struct table *table, bool with_saving)
{
	table_add_column(table, "Min", CELL_FIGURE);
	table_add_column(table, "Mean", CELL_FIGURE);
	table_add_column(table, "Max", CELL_FIGURE);
	table_add_column(table, is_across_ranks(balance) ? "Rank" : "TID", CELL_FIGURE);
	if (with_saving)
		table_add_column(table, "Saving", CELL_FIGURE);
}

static void add_spread(const struct sheet *sheet, const struct balance *balance,
		       struct table *table, const struct spread *spread)
{
	char id[16];
	snprintf(id, sizeof(id), "%u", id_of_max(sheet, balance, spread));
	sheet_add_amount(sheet, table, spread->min);
	sheet_add_amount(sheet, table, spread->sum / balance->members.ids.count);
	sheet_add_amount(sheet, table, spread->max);
	table_add(table, TONE_FAINT, spread->max ? id : "-");
}

static void add_saving(const struct sheet *sheet, const struct balance *balance,
		       struct table *table, const struct spread *spread)
{
	uint32_t count = balance->members.ids.count;
	uint64_t weight = spread->max - MIN(spread->sum / count, spread->max);
	table_add(table, weight ? tone_of_share(sheet_share(sheet, weight) * count) : TONE_FAINT,
		  weight ? figure_amount(sheet->view, saving(sheet, balance, spread)).text : "-");
}

struct error *balance_write_split(const struct sheet *sheet, const struct balance *balance)
{
	struct text_style style = sheet->options->style;
	if (balance->of_self || (balance->of_pursuit && has_split(balance))) {
		const char *member = is_across_ranks(balance) ? "rank" : "thread";
		paragraph_write(sheet->stream, style, NULL,
				"Min, mean and max are over %s %ss, with the %s that has the max. "
				"Saving is max less mean: what perfect balance would gain.",
				figure_count(balance->members.ids.count).text, member, member);
		fputc('\n', sheet->stream);
	}
	if (!has_split(balance))
		return NULL;
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Share", CELL_FIGURE);
	table_add_column(&table, view_is_timed(sheet->view) ? "Time" : "Count", CELL_FIGURE);
	if (balance->of_pursuit)
		add_spread_columns(balance, &table, true);
	table_add_column(&table, "Spent on", CELL_NAME);
	for (enum pursuit pursuit = 0; pursuit < PURSUIT_COUNT; pursuit++) {
		uint64_t weight = balance->pursuits.weights[pursuit];
		if (!weight)
			continue;
		sheet_add_share(sheet, &table, weight, false);
		sheet_add_amount(sheet, &table, weight);
		if (balance->of_pursuit)
			add_spread(sheet, balance, &table, &balance->of_pursuit[pursuit]);
		// Uneven waiting is the effect, and evening it out gains nothing.
		if (balance->of_pursuit && pursuit == PURSUIT_COMPUTING)
			add_saving(sheet, balance, &table, &balance->of_pursuit[pursuit]);
		else if (balance->of_pursuit)
			table_add(&table, TONE_PLAIN, NULL);
		table_add(&table, TONE_PLAIN, pursuit_words[pursuit]);
	}
	TRY(table_write(&table, sheet->stream, style));
	fputc('\n', sheet->stream);
	return NULL;
}

void balance_drop_mpi_rows(struct sheet *sheet, const struct balance *balance)
{
	if (!balance->mpi_calls.count || !sheet->options->limit)
		return;
	uint32_t kept = 0;
	vec_each(row, &sheet->flat.rows)
		if (!balance->is_inside_mpi[row->group])
			sheet->flat.rows.items[kept++] = *row;
	sheet->flat.rows.count = kept;
}

struct error *balance_write_mpi_calls(const struct sheet *sheet, const struct balance *balance)
{
	SCOPED(table_fini) struct table table = {0};
	table_add_column(&table, "Total", CELL_FIGURE);
	table_add_column(&table, view_is_timed(sheet->view) ? "Time" : "Count", CELL_FIGURE);
	if (balance->of_mpi_call)
		add_spread_columns(balance, &table, false);
	table_add_column(&table, "Inside MPI", CELL_NAME);
	for (uint32_t i = 0; i < MIN(balance->mpi_calls.count, MAX_MPI_CALLS_SHOWN); i++) {
		const struct mpi_call *call = &balance->mpi_calls.items[i];
		if (call->weight < sheet_least_weight(sheet))
			break;
		sheet_add_share(sheet, &table, call->weight, true);
		sheet_add_amount(sheet, &table, call->weight);
		if (balance->of_mpi_call)
			add_spread(sheet, balance, &table, &balance->of_mpi_call[call->group]);
		table_add(&table, TONE_PLAIN, flat_group(&sheet->flat, call->group)->name);
	}
	if (table.cells.count)
		fputc('\n', sheet->stream);
	return table_write(&table, sheet->stream, sheet->options->style);
}

static bool splits_rows(const struct sheet *sheet, const struct balance *balance)
{
	return has_split(balance) && !group_by_is_code(sheet->options->by);
}

void balance_add_columns(const struct sheet *sheet, const struct balance *balance,
			 struct table *table)
{
	if (balance->of_self)
		add_spread_columns(balance, table, true);
	for (enum pursuit pursuit = 0; splits_rows(sheet, balance) && pursuit < PURSUIT_COUNT;
	     pursuit++)
		if (balance->pursuits.weights[pursuit])
			table_add_column(table, pursuit_words[pursuit], CELL_FIGURE);
}

void balance_add_cells(const struct sheet *sheet, const struct balance *balance,
		       struct table *table, uint32_t group)
{
	if (balance->of_self) {
		add_spread(sheet, balance, table, &balance->of_self[group]);
		add_saving(sheet, balance, table, &balance->of_self[group]);
	}
	for (enum pursuit pursuit = 0; splits_rows(sheet, balance) && pursuit < PURSUIT_COUNT;
	     pursuit++)
		if (balance->pursuits.weights[pursuit])
			sheet_add_amount(sheet, table, balance->self_in[group][pursuit]);
}

static void record_spread(struct sheet *sheet, const struct balance *balance,
			  const struct spread *spread)
{
	static const char *const keys[][5] = {
		[ACROSS_RANKS] = {"rank_min", "rank_mean", "rank_max", "rank_of_max",
				  "rank_saving"},
		[ACROSS_THREADS] = {"thread_min", "thread_mean", "thread_max", "thread_of_max",
				    "thread_saving"},
	};
	double values[] = {
		view_amount(sheet->view, spread->min), mean_amount(sheet, balance, spread),
		view_amount(sheet->view, spread->max), id_of_max(sheet, balance, spread),
		saving(sheet, balance, spread),
	};
	for (size_t i = 0; i < COUNT_OF(values); i++)
		records_number(&sheet->records, keys[balance->members.across][i], values[i]);
}

static void write_json_part(struct sheet *sheet, const struct balance *balance, uint64_t weight,
			    const struct spread *spreads, uint32_t key)
{
	json_number(&sheet->records.json, "total", view_amount(sheet->view, weight));
	json_number(&sheet->records.json, "total_share", sheet_share(sheet, weight));
	if (spreads)
		record_spread(sheet, balance, &spreads[key]);
	json_end_object(&sheet->records.json);
}

void balance_write_json(struct sheet *sheet, const struct balance *balance)
{
	struct json *json = &sheet->records.json;
	if (balance->members.ids.count)
		json_unsigned(json, is_across_ranks(balance) ? "ranks" : "threads",
			      balance->members.ids.count);
	if (!has_split(balance))
		return;
	json_begin_object(json, "split");
	for (enum pursuit pursuit = 0; pursuit < PURSUIT_COUNT; pursuit++) {
		json_break_line(json);
		json_begin_object(json, pursuit_keys[pursuit]);
		write_json_part(sheet, balance, balance->pursuits.weights[pursuit],
				balance->of_pursuit, pursuit);
	}
	json_end_object(json);
	json_begin_array(json, "mpi_calls");
	vec_each(call, &balance->mpi_calls) {
		records_begin_line(json);
		json_string(json, "name", flat_group(&sheet->flat, call->group)->name);
		write_json_part(sheet, balance, call->weight, balance->of_mpi_call, call->group);
	}
	json_end_array(json);
}

void balance_record_row(struct sheet *sheet, const struct balance *balance, uint32_t group)
{
	group = group == NO_INDEX ? 0 : group;
	if (balance->of_self)
		record_spread(sheet, balance, &balance->of_self[group]);
	for (enum pursuit pursuit = 0; has_split(balance) && pursuit < PURSUIT_COUNT; pursuit++)
		records_number(&sheet->records, pursuit_keys[pursuit],
			       view_amount(sheet->view, balance->self_in[group][pursuit]));
}
