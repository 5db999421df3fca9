// The table of configurations. Only one page of it is ever in the document.

const PAGE_ROWS = 25, PRINTED_ROWS = 200, MOST_PRINTED_COLUMNS = 15;
const table = byId("rows");
let order = [], orderedBy = null, headings = null, drawnRows = null;

// A few rows start as written. Many start with the named ones, and go on by their bills.
function sorted() {
  const rows = Array.from({ length: ROWS }, (_, row) => row);
  const by = ({ values }, direction) => rows.sort((a, b) => direction * (values[a] - values[b]));
  if (ROWS > 12) {
    const named = data.named.map(([row]) => row);
    by(byName.get("spent_usd_mean"), 1);
    by({ values: Array.from({ length: ROWS }, (_, row) => (named.includes(row) ? named.indexOf(row) : ROWS)) }, 1);
  }
  for (const [name, direction] of state.sorts) by(byName.get(name), direction);
  return rows;
}

function sortBy({ name }) {
  const [last, direction] = state.sorts.at(-1) ?? [];
  change({ sorts: [...state.sorts.filter(([other]) => other !== name), [name, last === name ? -direction : 1]], firstRow: 0 });
}

// A long key may take two lines, and so keep the table within the window.
const breakable = (name) => name.replace(/[._]/g, "$&\u200b");

function drawHeadings(shownColumns) {
  const line = table.tHead.rows[0], key = shownColumns.map((column) => column.name).join("\n");
  if (headings !== key) {
    headings = key;
    line.replaceChildren();
    add(line, "th", "Meets", { className: "mark" });
    for (const column of shownColumns) {
      const heading = add(line, "th", "", { className: column.isText ? "text" : "", onclick: () => sortBy(column) });
      add(heading, "button", breakable(column.label), { type: "button", title: column.name });
    }
  }
  const [name, direction] = state.sorts.at(-1) ?? [];
  shownColumns.forEach((column, at) => {
    line.cells[at + 1].ariaSort = column.name !== name ? null : direction > 0 ? "ascending" : "descending";
  });
}

function drawRow(row, shownColumns) {
  const line = add(table.tBodies[0], "tr", "", { tabIndex: 0, className: matches[row] ? "" : "misses" });
  const mark = add(line, "td", matches[row] ? "✓" : "✗", { className: "mark" });
  for (const label of namesOf(row)) add(mark, "span", label, { className: "badge" });
  for (const column of shownColumns) add(line, "td", column.text(row), { className: column.isText ? "text" : "" });
  line.onclick = () => choose(row, line, () => line);
  line.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    line.click();
    detail.focus({ preventScroll: true });
  };
}

// A table that is too wide for the window is set tighter. If that fails, or on paper, each row becomes a card.
function fit(table) {
  const names = Array.from(table.tHead.rows[0].cells, (heading) => heading.textContent);
  for (const line of table.tBodies[0].rows) for (const cell of line.cells) cell.dataset.label = names[cell.cellIndex];
  const isTooWide = () => (isPrinting ? names.length > MOST_PRINTED_COLUMNS : table.offsetWidth > table.parentNode.clientWidth);
  for (table.className of ["", "tight", "cards"]) if (!isTooWide()) break;
}

views.push(() => {
  if (orderedBy !== state.sorts) [order, orderedBy] = [sorted(), state.sorts];
  const listed = state.onlyMatching ? matches : isKept, rows = order.filter((row) => listed[row]);
  if (state.firstRow >= rows.length) state.firstRow = 0;
  const page = rows.slice(state.firstRow, state.firstRow + (isPrinting ? PRINTED_ROWS : PAGE_ROWS));
  const asked = bindingRules.map((rule) => byName.get(rule.column));
  const shownColumns = [...new Set([...axes, ...headlines.filter((column) => column.headline.inTable), ...asked])];
  drawHeadings(shownColumns);
  // Rows stay in place while only the choice changes, and so keep the focus.
  const key = JSON.stringify([page, page.map((row) => matches[row]), bindingRules, isPrinting]);
  if (drawnRows !== key) {
    drawnRows = key;
    table.tBodies[0].replaceChildren();
    for (const row of page) drawRow(row, shownColumns);
    fit(table);
  }
  page.forEach((row, at) => table.tBodies[0].rows[at].classList.toggle("chosen", row === state.chosen));

  const [from, to, all] = [state.firstRow + 1, state.firstRow + page.length, rows.length].map(grouped);
  byId("range").textContent = rows.length ? `${from}–${to} of ${all}` : "None";
  byId("only-matching").checked = state.onlyMatching;
  byId("previous").disabled = state.firstRow === 0;
  byId("next").disabled = state.firstRow + PAGE_ROWS >= rows.length;
  byId("previous").hidden = byId("next").hidden = rows.length <= PAGE_ROWS;
});

byId("only-matching").onchange = ({ target }) => change({ onlyMatching: target.checked, firstRow: 0 });
byId("previous").onclick = () => change({ firstRow: state.firstRow - PAGE_ROWS });
byId("next").onclick = () => change({ firstRow: state.firstRow + PAGE_ROWS });

