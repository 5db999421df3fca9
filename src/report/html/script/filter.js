// The reader's question: one value of any axis, and thresholds on any column.

const SIGNS = Object.entries({ "<=": "≤", ">=": "≥", "<": "<", ">": ">", "==": "=" });
const EXAMPLES = { dollars: "$2.50", seconds: "1h 30m", share: "99%", number: "40" };
// A longer list is no way to choose, and is slow to make. A threshold on the axis does instead.
const MOST_OPTIONS = 2000;

function drawRule(rule) {
  const box = add(byId("rules"), "span", "", { className: "rule" });
  const edit = (edit) => {
    Object.assign(rule, edit);
    explain();
    change({ firstRow: 0 });
  };
  const names = [...byName.values()].filter((column) => !column.isText).map(({ name }) => [name, name]);
  addSelect(box, "Column", names, rule.column, (column) => {
    // A number in another unit would mean something else.
    if (byName.get(column).unit !== byName.get(rule.column).unit) input.value = "";
    edit({ column, text: input.value });
  });
  addSelect(box, "Comparison", SIGNS, rule.sign, (sign) => edit({ sign }));
  const input = add(box, "input", "", { value: rule.text, ariaLabel: "Threshold", autocomplete: "off" });
  input.oninput = () => edit({ text: input.value });
  add(box, "button", "×", { type: "button", ariaLabel: "Remove this threshold" }).onclick = () => {
    box.remove();
    change({ rules: state.rules.filter((other) => other !== rule), firstRow: 0 });
    byId("add-rule").focus();
  };
  const hint = add(box, "small", "", { className: "short" });
  function explain() {
    const { unit } = byName.get(rule.column), isBad = rule.text.trim() !== "" && Number.isNaN(meant(rule.text, unit));
    input.placeholder = EXAMPLES[unit ?? "number"];
    input.ariaInvalid = isBad;
    hint.textContent = isBad ? `Not applied: write it like ${input.placeholder}` : "";
  }
  explain();
  return box;
}

function drawFilter() {
  byId("axis-filters").replaceChildren();
  axes.forEach(({ name, labels, offered }, axis) => {
    if (labels.length === 1 || labels.length > MOST_OPTIONS) return;
    const keep = (value) => {
      const step = Number(value);
      const held = offered.includes(step) ? state.held.with(axis, step) : state.held;
      change({ kept: state.kept.with(axis, step), held, firstRow: 0 });
    };
    addSelect(add(byId("axis-filters"), "label", `${name} `), name, [[-1, "any"], ...labels.entries()], state.kept[axis], keep);
  });
  byId("rules").replaceChildren();
  state.rules.forEach(drawRule);
}

views.push(() => {
  const count = matches.reduce((sum, one) => sum + one, 0);
  const how = isConfirmed ? " (the scenario’s own with their whole intervals)" : ", by their values alone, with no allowance for luck";
  byId("matching").textContent =
    `${grouped(count)} of ${grouped(ROWS)} configurations ${count === 1 ? "meets" : "meet"} these requirements${data.hasChance ? how : ""}`;
  const isStuck = getComputedStyle(byId("filter")).position === "sticky";
  document.documentElement.style.scrollPaddingTop = `${isStuck ? byId("filter").offsetHeight + 8 : 0}px`;
});

byId("add-rule").onclick = () => {
  const rule = { column: "spent_usd_p95", sign: "<=", text: "" };
  drawRule(rule).firstChild.focus();
  change({ rules: [...state.rules, rule] });
};
byId("reset").onclick = () => {
  state = startingState();
  drawFilter();
  change();
};

