"use strict";
const PAGE_ROWS = 25;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
for (const { texts } of data.figures) {
  for (let rank = 1; rank < texts.length; rank++) if (texts[rank] === 0) texts[rank] = texts[rank - 1];
}
const textOf = (column, row) => column.texts[column.ranks[row]];

// Names reach the page only through here, as text nodes.
function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

// The charts' tips.

const tip = byId("tip");
const spot = document.createElementNS(document.querySelector("svg").namespaceURI, "rect");
spot.setAttribute("class", "spot");

// Of the regions that hold the point, the first with the nearest middle.
function regionAt(regions, { x, y }) {
  let found = null, nearest = Infinity;
  for (let at = 0; at < regions.length; at += 5) {
    if (x < regions[at] || y < regions[at + 1] || x >= regions[at + 2] || y >= regions[at + 3]) continue;
    const distance = Math.hypot(2 * x - regions[at] - regions[at + 2], 2 * y - regions[at + 1] - regions[at + 3]);
    if (distance < nearest) [found, nearest] = [regions.slice(at, at + 5), distance];
  }
  return found;
}

function hideTip() {
  tip.hidden = true;
  spot.remove();
}

function showTip(svg, regions, { clientX, clientY }) {
  const region = regionAt(regions, new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse()));
  if (!region) return hideTip();
  const [x, y, right, bottom, row] = region;
  for (const [name, value] of Object.entries({ x, y, width: right - x, height: bottom - y })) spot.setAttribute(name, value);
  if (spot.parentNode !== svg) svg.append(spot);
  tip.replaceChildren();
  for (const axis of data.axes) add(tip, "strong", `${axis.name} = ${textOf(axis, row)}`);
  const list = add(tip, "dl");
  for (const figure of data.figures) {
    add(list, "dt", figure.name);
    add(list, "dd", textOf(figure, row));
  }
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size);
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.translate = `${beside(clientX, tip.offsetWidth, clientWidth)}px ${beside(clientY, tip.offsetHeight, clientHeight)}px`;
}

for (const figure of document.querySelectorAll("figure")) {
  const svg = figure.querySelector("svg");
  const show = (event) => showTip(svg, data.regions[figure.dataset.chart], event);
  svg.addEventListener("pointermove", show);
  svg.addEventListener("click", show);
  svg.addEventListener("mouseleave", hideTip);
}
addEventListener("scroll", hideTip, true);

// The table. Only one page of it is ever in the document.

const table = byId("rows");
const columns = [...data.axes, ...data.figures.filter((figure) => figure.inTable)];
let rows = [], first = 0, sorted = null, direction = 1;

function arrange() {
  const least = Number(byId("filter").value);
  rows = [...data.grades.keys()].filter((row) => data.grades[row] >= least);
  if (sorted) rows.sort((a, b) => direction * (sorted.ranks[a] - sorted.ranks[b]));
  turnTo(0);
}

function turnTo(start) {
  first = start;
  const page = rows.slice(first, first + PAGE_ROWS), body = table.tBodies[0];
  body.replaceChildren();
  for (const row of page) {
    const line = add(body, "tr");
    for (const column of columns) add(line, "td", textOf(column, row)).classList.toggle("text", !!column.isText);
    line.tabIndex = 0;
    line.onclick = () => choose(line, row);
    line.onkeydown = (event) => { if (event.key === "Enter") choose(line, row); };
  }
  const [from, to, all] = [first + 1, first + page.length, rows.length].map((number) => number.toLocaleString("en"));
  byId("range").textContent = rows.length ? `${from}–${to} of ${all}` : "None";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= rows.length;
  byId("previous").hidden = byId("next").hidden = rows.length <= PAGE_ROWS;
  byId("command").hidden = true;
}

function choose(line, row) {
  table.querySelector(".chosen")?.classList.remove("chosen");
  line.classList.add("chosen");
  const command = byId("command"), flags = data.axes.map((axis) => axis.flags[axis.ranks[row]]);
  command.textContent = data.command.join(data.dearest[row]) + flags.join("");
  command.hidden = false;
  command.scrollIntoView({ block: "nearest" });
}

for (const column of columns) {
  const heading = add(table.tHead.rows[0], "th");
  heading.classList.toggle("text", !!column.isText);
  add(heading, "button", column.name);
  heading.onclick = () => {
    [sorted, direction] = [column, sorted === column ? -direction : 1];
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    arrange();
  };
}
byId("filter").onchange = arrange;
byId("previous").onclick = () => turnTo(first - PAGE_ROWS);
byId("next").onclick = () => turnTo(first + PAGE_ROWS);
arrange();
