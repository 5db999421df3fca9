// The sweep's rows, and what the reader has asked of them. Every control is drawn from `state`.

const byId = (id) => document.getElementById(id);
const ROWS = data.passes.length;

// Names reach the page only through here, as text nodes.
function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function addSelect(parent, label, options, chosen, onChange) {
  const select = add(parent, "select", "", { ariaLabel: label, autocomplete: "off" });
  for (const [value, text] of options) add(select, "option", text, { value });
  select.value = chosen;
  select.onchange = () => onChange(select.value);
  return select;
}

// An axis or a column has a name, each row's number to compare, and each row's text.
const axes = data.axes.map((axis) => {
  const steps = wholeNumbers(axis.steps);
  const values = Float64Array.from(steps, (step) => axis.numbers?.[step] ?? step);
  return { ...axis, label: axis.name, isText: !axis.numbers, steps, values, text: (row) => axis.labels[steps[row]] };
});

const columns = data.columns.map(({ name, label, unit, headline, values: digits }) => {
  const hasMeaning = name.includes(".") ? "" : name.startsWith("overshoot_") ? data.hasCap : name.startsWith("on_time_") ? data.hasDeadline : "";
  let values, last;
  return {
    name, unit, headline,
    label: label ?? name,
    // The page opens without most columns, so each is read when it is first needed.
    get values() {
      return (values ??= Float64Array.from(digits.split(","), (one) => (last = one ? Number(one) : last)));
    },
    text(row) {
      const bounds = [...data.requirements, ...bindingRules].filter((rule) => rule.column === name);
      return hasMeaning[row] === "0" ? "–" : shown(this.values[row], unit, bounds.map((rule) => rule.value));
    },
  };
});
const headlines = columns.filter((column) => column.headline).sort((a, b) => a.headline.place - b.headline.place);
const byName = new Map([...axes, ...columns].map((column) => [column.name, column]));
const namesOf = (row) => data.named.filter(([named]) => named === row).map(([, label]) => label);

const COMPARE = {
  "<=": (value, bound) => value <= bound,
  ">=": (value, bound) => value >= bound,
  "<": (value, bound) => value < bound,
  ">": (value, bound) => value > bound,
  "==": (value, bound) => value === bound,
};

const startingState = () => ({
  rules: data.requirements.map(({ column, sign, value }) => ({ column, sign, text: typed(value, byName.get(column).unit) })),
  // For each axis, the one step to keep, or -1 for all; and the step at which charts hold it.
  kept: axes.map(() => -1),
  held: axes.map((axis) => axis.home),
  // The sorts so far, the latest last, as [name, direction].
  sorts: [],
  onlyMatching: ROWS > 12 && data.passes.includes("1"),
  firstRow: 0,
  chosen: -1,
});

// The history keeps the state, so that going back finds the page as it was left, unless its sweep has changed.
const FINGERPRINT = JSON.stringify([data.requirements, data.axes.map(({ name, labels, offered }) => [name, labels, offered]), columns.map((column) => column.name), ROWS]);
let state = history.state?.fingerprint === FINGERPRINT ? history.state.state : startingState();
const save = () => history.replaceState({ fingerprint: FINGERPRINT, state }, "");

// What follows from the state: the rules that can be read, and for each row whether it is kept and whether it matches.
let bindingRules = [], isConfirmed = true;
const isKept = new Uint8Array(ROWS), matches = new Uint8Array(ROWS);

function judge() {
  const read = (rule) => ({ ...rule, value: meant(rule.text, byName.get(rule.column).unit) });
  bindingRules = state.rules.map(read).filter((rule) => !Number.isNaN(rule.value));
  // fansim judged the requirements on their whole intervals. That stands until the reader loosens one.
  const implies = (rule, required) =>
    rule.column === required.column && rule.sign === required.sign &&
    (rule.value === required.value || COMPARE[required.sign](rule.value, required.value));
  isConfirmed = data.requirements.every((required) => bindingRules.some((rule) => implies(rule, required)));
  isKept.fill(1);
  state.kept.forEach((step, axis) => {
    if (step >= 0) axes[axis].steps.forEach((own, row) => { if (own !== step) isKept[row] = 0; });
  });
  for (let row = 0; row < ROWS; row++) matches[row] = isKept[row] && (!isConfirmed || data.passes[row] === "1");
  for (const { column, sign, value } of bindingRules) {
    const { values } = byName.get(column), holds = COMPARE[sign];
    for (let row = 0; row < ROWS; row++) if (!holds(values[row], value)) matches[row] = 0;
  }
}

// Each part of the page adds the function that brings it into line with the state.
const views = [];

function change(edit = {}) {
  Object.assign(state, edit);
  judge();
  for (const view of views) view();
  save();
}

