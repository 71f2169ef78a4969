/* What a flat report adds for a parallel program. Each part is empty where it does not apply. */
#pragma once

#include "analysis/parallel/balance.h"
#include "report/shapes/report_context.h"

/* Text: the split into computing and waiting, above the rows. */
struct error *balance_write_split(const struct report_context *report,
				  const struct balance *balance);

/* Text: takes the rows that are mostly inside MPI out, where the calls of MPI stand for them. */
void balance_drop_mpi_rows(struct report_context *report, const struct balance *balance);
struct error *balance_write_mpi_calls(const struct report_context *report,
				      const struct balance *balance);

/* Text: more columns for the rows, and their cells. */
void balance_add_columns(const struct report_context *report, const struct balance *balance,
			 struct table *table);
void balance_add_cells(const struct report_context *report, const struct balance *balance,
		       struct table *table, uint32_t group);

/* JSON: the split and the calls. */
void balance_write_json(struct report_context *report, const struct balance *balance);

/* CSV and JSON: more fields for a row. NO_INDEX gives a dummy. */
void balance_record_row(struct report_context *report, const struct balance *balance,
			uint32_t group);
