// The charts. fansim drew them all: this swaps them in, moves their region, and finds the mark that is meant.

const tip = byId("tip");
const narrowScreen = matchMedia("screen and (max-width: 700px)");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let isPrinting = false;

const numberLists = new Map();
function numbersOf(text) {
  if (!numberLists.has(text)) numberLists.set(text, wholeNumbers(data.gallery.texts[text]));
  return numberLists.get(text);
}

class Chart {
  constructor(figure) {
    Object.assign(this, data.gallery.charts[figure.dataset.chart]);
    this.picture = figure.querySelector(".picture");
    this.first = this.picture.firstElementChild;
    const box = (className) => {
      const rect = document.createElementNS(this.first.namespaceURI, "rect");
      rect.setAttribute("class", className);
      return rect;
    };
    [this.spot, this.chosenSpot] = [box("spot"), box("spot chosen")];
    this.selects = this.held.filter((axis) => axes[axis].offered.length > 1).map((axis) => {
      const { name, labels, offered } = axes[axis];
      const some = offered.length < labels.length ? ` (${offered.length} of ${grouped(labels.length)} values)` : "";
      const label = add(figure.querySelector(".held"), "label", `Hold ${name}${some} at `);
      const hold = (step) => change({ held: state.held.with(axis, Number(step)) });
      return [axis, addSelect(label, `Hold ${name} at`, offered.map((step) => [step, labels[step]]), "", hold)];
    });
    this.listen();
  }

  listen() {
    const { picture } = this;
    picture.onpointermove = (event) => this.point(this.markAt(event));
    picture.onpointerleave = picture.onblur = () => this.point(-1);
    picture.onclick = (event) => this.choose(this.markAt(event));
    picture.onfocus = () => { if (picture.matches(":focus-visible")) this.point(this.startingMark()); };
    picture.onkeydown = (event) => {
      const from = this.mark >= 0 ? this.mark : this.startingMark();
      if (event.key in ARROWS) {
        this.point(this.neighbour(from, ARROWS[event.key]));
        this.spot.scrollIntoView({ block: "nearest" });
      } else if (event.key === "Enter" || event.key === " ") {
        this.choose(from);
        detail.focus({ preventScroll: true });
      } else return;
      event.preventDefault();
    };
  }

  show(paths) {
    const choice = this.held.reduce((sum, axis) => sum * axes[axis].offered.length + axes[axis].offered.indexOf(state.held[axis]), 0);
    const drawing = this.drawings[2 * choice + (narrowScreen.matches && !isPrinting)];
    if (drawing !== this.drawing) {
      const [lines, edges, rows] = (this.drawing = drawing);
      if (lines === null) this.picture.replaceChildren(this.first);
      else this.picture.innerHTML = Array.from(numbersOf(lines), (line) => data.gallery.texts[line]).join("\n");
      Object.assign(this, { svg: this.picture.firstElementChild, edges: numbersOf(edges), rows: numbersOf(rows), mark: -1 });
    }
    for (const [axis, select] of this.selects) select.value = state.held[axis];
    for (const path of this.svg.querySelectorAll(".outline, .halo")) {
      const kind = path.getAttribute("class"), key = `${kind} ${drawing.slice(1)}`;
      if (!paths.has(key)) paths.set(key, this[kind]());
      if (path.getAttribute("d") !== paths.get(key)) path.setAttribute("d", paths.get(key));
    }
    this.frame(this.chosenSpot, this.rows.indexOf(state.chosen));
  }

  middle(mark) {
    const { edges } = this, at = 4 * mark;
    return [(edges[at] + edges[at + 2]) / 2, (edges[at + 1] + edges[at + 3]) / 2];
  }

  halo() {
    return Array.from(this.rows, (row, mark) => (matches[row] ? `M${this.middle(mark).join(" ")}h.1` : "")).join("");
  }

  // The edges of matching tiles, but for those that two of them share. An edge is known by its start and its way.
  outline() {
    const ends = new Map();
    const toggle = (x, y, isUpright, end) => {
      const key = (x << 13) | (y << 1) | isUpright;
      if (!ends.delete(key)) ends.set(key, end);
    };
    this.rows.forEach((row, mark) => {
      if (!matches[row]) return;
      const [left, top, right, bottom] = this.edges.subarray(4 * mark, 4 * mark + 4);
      toggle(left, top, 0, right);
      toggle(left, bottom, 0, right);
      toggle(left, top, 1, bottom);
      toggle(right, top, 1, bottom);
    });
    return Array.from(ends, ([key, end]) => `M${key >> 13} ${(key >> 1) & 4095}${key & 1 ? "V" : "H"}${end}`).join("");
  }

  // The mark of the least finite cost, the first among equals, or else -1.
  least(cost) {
    let found = -1, lowest = Infinity;
    for (let mark = 0; mark < this.rows.length; mark++) {
      const own = cost(mark);
      if (own < lowest) [found, lowest] = [mark, own];
    }
    return found;
  }

  markAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse()), { edges } = this;
    return this.least((mark) => {
      const at = 4 * mark;
      if (x < edges[at] || y < edges[at + 1] || x >= edges[at + 2] || y >= edges[at + 3]) return Infinity;
      const [across, down] = this.middle(mark);
      return Math.hypot(x - across, y - down);
    });
  }

  startingMark() {
    return [state.chosen, data.named[0]?.[0]].map((row) => this.rows.indexOf(row)).find((mark) => mark >= 0) ?? 0;
  }

  // The nearest mark in a direction. Straying sideways counts for more, so that the arrows keep to a row or a curve.
  neighbour(from, [right, down]) {
    const [x, y] = this.middle(from);
    const next = this.least((mark) => {
      const [otherX, otherY] = this.middle(mark), [dx, dy] = [otherX - x, otherY - y];
      // Marks at one spot are passed in their order.
      const ahead = dx || dy ? dx * right + dy * down : ((mark - from) * (right + down)) / 1e6;
      return ahead > 0 ? ahead + 3 * Math.abs(dx * down + dy * right) : Infinity;
    });
    return next < 0 ? from : next;
  }

  frame(spot, mark) {
    if (mark < 0) return spot.remove();
    const [x, y, right, bottom] = this.edges.subarray(4 * mark, 4 * mark + 4);
    for (const [name, value] of Object.entries({ x, y, width: right - x, height: bottom - y })) spot.setAttribute(name, value);
    if (spot.parentNode !== this.svg) this.svg.append(spot);
  }

  point(mark) {
    if (mark === this.mark) return;
    if (mark >= 0) for (const other of charts) if (other !== this) other.point(-1);
    this.frame(this.spot, (this.mark = mark));
    tip.hidden = mark < 0;
    if (mark < 0) return;
    const row = this.rows[mark];
    tip.replaceChildren();
    for (const setting of settingsOf(row)) add(tip, "strong", setting);
    for (const label of namesOf(row)) add(tip, "em", label);
    addFigures(add(tip, "dl"), headlines, row, (column) => column.label);
    this.placeTip();
  }

  placeTip() {
    const box = this.spot.getBoundingClientRect(), { clientWidth, clientHeight } = document.documentElement;
    const x = box.right + 12 + tip.offsetWidth < clientWidth ? box.right + 12 : box.left - 12 - tip.offsetWidth;
    const y = Math.min(box.top, clientHeight - detail.offsetHeight - tip.offsetHeight - 4);
    tip.style.translate = `${Math.max(4, x)}px ${Math.max(4, y)}px`;
  }

  choose(mark) {
    if (mark < 0) return;
    this.point(-1);
    choose(this.rows[mark], this.picture, () => this.chosenSpot);
  }
}

const charts = Array.from(document.querySelectorAll("figure"), (figure) => new Chart(figure));
views.push(() => {
  // Charts with the same marks have the same region.
  const paths = new Map();
  for (const chart of charts) chart.show(paths);
});
narrowScreen.onchange = () => change();
addEventListener("scroll", () => {
  for (const chart of charts.filter((chart) => chart.mark >= 0)) {
    if (chart.picture.matches(":focus-visible")) chart.placeTip();
    else chart.point(-1);
  }
});

