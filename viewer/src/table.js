// The table of functions. Only the rows in sight exist as elements.

import { byId, element, fill, onKeys, onResize, reveal, withAttributes } from "./dom.js";
import { clamp } from "./format.js";
import { SCOPE_KEYS } from "./session.js";
import { tableColumns } from "./table_columns.js";
import { mountTableHeads, tableOrder } from "./table_heads.js";

/** @import { Session } from "./session.js" */
/** @import { FunctionSum } from "./sums.js" */

const TABLE_ROW = 24; // as .row in panes.css

export class FunctionTable {
  scroller = byId("function-scroll");
  /** @type {FunctionSum[]} The rows that have elements. */
  drawn = [];

  /** @param {Session} session */
  constructor(session) {
    const { state } = session;
    this.session = session;
    this.columns = tableColumns(session);
    this.rows = state.derive([...SCOPE_KEYS, "search", "sort"], () => this.sortedRows());
    mountTableHeads(state, this.columns);
    state.watch([...SCOPE_KEYS, "search", "sort", "theme"], () => {
      this.scroller.scrollTop = 0;
      this.drawn = [];
      this.draw();
    });
    state.watch(["function"], () => {
      const { position } = this;
      if (position >= 0) reveal(this.scroller, position * TABLE_ROW, TABLE_ROW);
      this.draw();
    });
    this.scroller.addEventListener("scroll", () => this.draw());
    onResize(this.scroller, () => this.draw());
    const page = () => Math.floor(this.scroller.clientHeight / TABLE_ROW);
    onKeys(this.scroller, {
      ArrowDown: () => this.step(1),
      ArrowUp: () => this.step(-1),
      PageDown: () => this.step(page()),
      PageUp: () => this.step(-page()),
      Home: () => this.step(-Infinity),
      End: () => this.step(Infinity),
    });
  }

  get position() {
    const { fn } = this.session.subject();
    return this.rows().findIndex((row) => row.id === fn);
  }

  sortedRows() {
    const { column, isReversed } = tableOrder(this.session.state, this.columns);
    const matches = this.session.matches()?.functions;
    const rows = this.session
      .sums()
      .filter((row) => row.total.weight + row.total.before > 0 && matches?.[row.id] !== 0);
    const keyed = rows.map((row) => {
      const key = column.key(row);
      return {
        row,
        key: typeof key === "number" ? -key : key.toLowerCase(),
        tie: row.total.weight,
      };
    });
    keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : b.tie - a.tie));
    if (isReversed) keyed.reverse();
    return keyed.map(({ row }) => row);
  }

  draw() {
    const [rows, body] = [this.rows(), byId("function-rows")];
    if (!rows.length) {
      body.style.cssText = "";
      return fill(body, [
        element("p", "empty", this.session.matches() ? "No functions match." : "No samples here."),
      ]);
    }
    const first = Math.floor(this.scroller.scrollTop / TABLE_ROW);
    const inSight = rows.slice(first, first + 2 + this.scroller.clientHeight / TABLE_ROW);
    if (inSight[0] !== this.drawn[0] || inSight.length !== this.drawn.length) {
      body.style.height = `${rows.length * TABLE_ROW}px`;
      body.style.paddingTop = `${first * TABLE_ROW}px`;
      fill(
        body,
        inSight.map((row) => this.rowElement(row)),
      );
      this.drawn = inSight;
    }
    const { fn } = this.session.subject();
    inSight.forEach(({ id }, i) =>
      withAttributes(body.children[i], { "aria-selected": id === fn }),
    );
  }

  /** @param {FunctionSum} row */
  rowElement(row) {
    const cells = this.columns.map(({ cell }) => withAttributes(cell(row), { role: "gridcell" }));
    const made = element("div", "row", ...cells);
    made.addEventListener("click", () => this.session.state.set({ function: String(row.id) }));
    return withAttributes(made, { role: "row" });
  }

  /** @param {number} distance */
  step(distance) {
    const row = this.rows()[clamp(this.position + distance, 0, this.rows().length - 1)];
    if (row) this.session.state.adjust({ function: String(row.id) });
  }
}
