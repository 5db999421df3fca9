// The chosen configuration, whole, in a panel at the foot of the window.

const detail = byId("detail");
const dearestRuns = data.dearest.split(",");
const settingsOf = (row) => axes.map((axis) => `${axis.name} = ${axis.text(row)}`);
let opener = null;

function addFigures(list, figures, row, nameOf) {
  for (const column of figures) {
    const pair = add(list, "div");
    add(pair, "dt", nameOf(column));
    add(pair, "dd", column.text(row));
  }
}

views.push(() => {
  const row = state.chosen;
  detail.hidden = row < 0;
  if (row >= 0) {
    byId("detail-title").textContent = settingsOf(row).join(", ") || "The configuration";
    const status = byId("detail-status");
    status.replaceChildren();
    for (const label of namesOf(row)) add(status, "span", label, { className: "badge" });
    const passes = data.passes[row] === "1";
    add(status, "span", `${passes ? "meets" : "is not shown to meet"} the scenario’s requirements`, { className: passes ? "quiet" : "short" });
    const flags = axes.map((axis) => axis.flags[axis.steps[row]]);
    detail.querySelector("pre").textContent = data.command.join(dearestRuns[row]) + flags.join("");
    byId("detail-figures").replaceChildren();
    addFigures(byId("detail-figures"), new Set([...headlines, ...columns]), row, (column) => column.name);
  }
  document.body.style.marginBottom = document.documentElement.style.scrollPaddingBottom = `${detail.hidden ? 0 : detail.offsetHeight}px`;
});

// `marked` finds what was chosen. The page moves only if the panel would cover that, and only so far.
function choose(row, from, marked) {
  opener = from;
  change({ chosen: row });
  const box = marked().getBoundingClientRect();
  const covered = Math.min(box.bottom, box.top + innerHeight / 3) + 12 - detail.getBoundingClientRect().top;
  if (covered > 0) scrollBy(0, covered);
}

function closeDetail() {
  const hadFocus = detail.contains(document.activeElement);
  change({ chosen: -1 });
  if (hadFocus) opener?.focus({ preventScroll: true });
}

byId("close").onclick = closeDetail;
addEventListener("keydown", (event) => { if (event.key === "Escape" && !detail.hidden) closeDetail(); });

