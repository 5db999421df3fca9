"use strict";
// Numbers as text and back. The script does its own rounding, since only it knows the reader's thresholds.

const data = JSON.parse(document.getElementById("data").textContent);
const wholeNumbers = (text) => (text ? Int32Array.from(text.split(" "), Number) : new Int32Array());
const grouped = (digits) => String(digits).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
const withoutNoise = (number) => Number(number.toPrecision(15));
// Halves go up, as in the rest of the page, though binary fractions put some of them just below.
const fixed = (value, places) => (Math.round(withoutNoise(value * 10 ** places)) / 10 ** places).toFixed(places);
const SECONDS = { d: 86400, h: 3600, min: 60, m: 60, s: 1, ms: 0.001 };

function clock(value) {
  const [seconds, minutes, hours] = [1, 60, 3600].map((size) => Math.round(value / size));
  const two = (number) => String(number).padStart(2, "0");
  if (value > 0 && value < 0.9995) {
    const millis = value < 0.001 ? withoutNoise(value * 1000) : Math.round(value * 1000);
    return [`${millis}ms`, millis / 1000];
  }
  if (seconds < 60) return [`${Number(fixed(value, 1))}s`, Number(fixed(value, 1))];
  if (seconds < 3600) return [`${Math.floor(seconds / 60)}m ${two(seconds % 60)}s`, seconds];
  if (hours < 48) return [`${Math.floor(minutes / 60)}h ${two(minutes % 60)}m`, minutes * 60];
  return [`${grouped(Math.floor(hours / 24))}d ${hours % 24}h`, hours * 3600];
}

// For each unit: a value's text with `extra` more digits than usual, and the number that this text stands for.
const ROUNDED = {
  dollars(value, extra) {
    const firstDigit = value > 0 ? Math.ceil(-Math.log10(value)) : 0;
    const digits = fixed(value, (value >= 1 ? 2 : Math.max(data.dollarPlaces, firstDigit)) + extra);
    return [`$${grouped(digits)}`, Number(digits)];
  },
  share(value, extra) {
    const fromEnd = 100 * Math.min(value, 1 - value);
    const places = fromEnd > 0 ? Math.max(1, Math.ceil(-Math.log10(fromEnd) - 1e-6)) : 0;
    const digits = (100 * value).toFixed(places + extra).replace(/\.0*$|(?<=\.\d*[1-9])0+$/, "");
    return [`${digits}%`, Number(`${digits}e-2`)];
  },
  seconds(value, extra) {
    const digits = value.toFixed(Math.max(0, extra - 1));
    return extra ? [`${grouped(digits)}s`, Number(digits)] : clock(value);
  },
  number(value, extra) {
    const number = Number(value.toFixed(Math.max(0, value > 0 ? 2 - Math.floor(Math.log10(value)) : 0) + extra));
    return [grouped(number), number];
  },
};

// With as many digits as it takes to stay on the value's side of every threshold.
function shown(value, unit, thresholds) {
  for (let extra = 0; ; extra++) {
    const [text, number] = ROUNDED[unit](value, extra);
    if (extra === 12 || thresholds.every((bound) => Math.sign(number - bound) === Math.sign(value - bound))) return text;
  }
}

// A threshold as one would type it.
function typed(value, unit) {
  if (unit === "share") return `${withoutNoise(100 * value)}%`;
  if (unit !== "seconds") return `${unit === "dollars" ? "$" : ""}${value}`;
  const name = ["h", "m"].find((name) => value > 0 && value % SECONDS[name] === 0) ?? "s";
  return `${value / SECONDS[name]}${name}`;
}

// The number that a reader means, as `require` would take it, or NaN. `unit` is undefined for an axis.
function meant(text, unit) {
  const plain = text.trim().toLowerCase().replace(/(?<=(?:^|[^\d.])[1-9]\d{0,2}(?:,\d{3})*),(?=\d{3}(?!\d))/g, "");
  const DIGITS = String.raw`(\d+\.?\d*|\.\d+)`, SPAN = String.raw`${DIGITS}\s*(ms|min|[dhms])\s*`;
  const whole = (pattern) => plain.match(new RegExp(`^${pattern}$`));
  const allows = (wanted) => unit === wanted || unit === undefined;
  const [, percent] = (allows("share") && whole(`${DIGITS} ?%`)) || [];
  if (percent) return Number(`${percent}e-2`);
  if (allows("seconds") && whole(`(?:${SPAN})+`)) {
    const spans = [...plain.matchAll(new RegExp(SPAN, "g"))];
    return withoutNoise(spans.reduce((sum, [, count, name]) => sum + count * SECONDS[name], 0));
  }
  const number = Number(whole(`${allows("dollars") ? "\\$?" : ""}${DIGITS}`)?.[1]);
  return unit === "share" && number > 1 ? NaN : number;
}

