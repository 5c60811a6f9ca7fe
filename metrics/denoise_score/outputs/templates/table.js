// Brings a data_table of table.html to life. Its root fires "update" when the rows shown change.
class DataTable {
  static PRINTED_ROWS = 200;

  constructor(root) {
    this.root = root;
    this.body = root.querySelector("tbody");
    this.rows = [...this.body.rows];
    this.sorted = this.rows;
    this.filters = new Map();
    this.pageSize = Number(root.dataset.pageSize);
    this.search = root.querySelector("input");
    this.search.addEventListener("input", () => {
      const wanted = this.search.value.trim().toLowerCase();
      const has = (row) => row.querySelector(".pinned").textContent.toLowerCase().includes(wanted);
      this.filter("name", wanted ? has : null);
    });
    root.addEventListener("click", ({ target }) => {
      const heading = target.closest("th[data-first]");
      if (heading) this.sort(heading);
      else if (target.dataset.turn) this.show(this.page + Number(target.dataset.turn));
      else if ("clear" in target.dataset) this.clear();
    });
    addEventListener("beforeprint", () => this.render(0, Math.max(this.pageSize, DataTable.PRINTED_ROWS)));
    addEventListener("afterprint", () => this.show(this.page));
    this.show(0);
  }

  // Keeps only the rows that pass `test`. It replaces the filter of this name; null removes it.
  filter(name, test) {
    if (test) this.filters.set(name, test);
    else this.filters.delete(name);
    this.show(0);
  }

  clear() {
    this.search.value = "";
    this.filters.clear();
    this.show(0);
  }

  sort(heading) {
    const other = { ascending: "descending", descending: "ascending" };
    const order = other[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    for (const cell of heading.parentNode.cells) cell.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const isText = "text" in heading.dataset;
    const byText = new Intl.Collator(undefined, { numeric: true }).compare;
    const keyed = this.rows.map((row) => {
      const cell = row.cells[heading.cellIndex];
      return [isText ? cell.textContent : parseFloat(cell.dataset.value ?? cell.textContent), row];
    });
    // Rows with no number go last, in either order.
    keyed.sort(([a], [b]) => (isText ? sign * byText(a, b) : isNaN(a) - isNaN(b) || sign * (a - b)));
    this.sorted = keyed.map(([, row]) => row);
    this.show(0);
  }

  // Turns to the page that holds this row, and drops the filters if they hide it.
  reveal(row) {
    if (!this.passing.includes(row)) this.clear();
    const page = Math.floor(this.passing.indexOf(row) / this.pageSize);
    if (page !== this.page) this.show(page);
  }

  show(page) {
    const tests = [...this.filters.values()];
    this.passing = this.sorted.filter((row) => tests.every((test) => test(row)));
    const last = Math.max(Math.ceil(this.passing.length / this.pageSize) - 1, 0);
    this.page = Math.min(Math.max(page, 0), last);
    for (const button of this.root.querySelectorAll("[data-turn]")) {
      button.hidden = this.rows.length <= this.pageSize;
      button.disabled = this.page === (button.dataset.turn < 0 ? 0 : last);
    }
    this.root.querySelector("[data-clear]").hidden = !tests.length;
    this.render(this.page * this.pageSize, this.pageSize);
    this.root.dispatchEvent(new Event("update"));
  }

  render(first, count) {
    const shown = this.passing.slice(first, first + count);
    for (const row of shown) row.hidden = false;
    this.body.replaceChildren(...shown);
    const status = this.root.querySelector("[role=status]");
    const [passing, all] = [this.passing, this.rows].map((rows) => rows.length.toLocaleString("en"));
    const part = shown.length < this.passing.length ? `${first + 1} to ${first + shown.length} of ` : "";
    status.textContent = `${part}${passing}${passing === all ? "" : ` among ${all}`} ${status.dataset.noun}`;
  }
}
