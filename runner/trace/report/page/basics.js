// What all parts of the page share. A user's text only ever becomes a text node.
"use strict";

const readJson = (element) => JSON.parse(element.textContent);
const tables = readJson(document.querySelector("script.tables"));
const COLOURS = ["#4477aa", "#bbbbbb", "#66ccee", "#228833", "#ccbb44", "#ee7733", "#8899bb",
                 "#aa3377", "#ee99aa"];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const sum = (values) => values.reduce((a, b) => a + b, 0);
const grouped = (number) => number.toLocaleString("en");
const countOf = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const faint = (text) => html("span", {class: "faint"}, text);

const UNITS = [{unit: "s", size: 1e9}, {unit: "ms", size: 1e6}, {unit: "µs", size: 1e3}];

function duration(ns) {
  const {unit, size} = UNITS.find((each) => ns >= each.size) ?? {unit: "ns", size: 1};
  return `${Number((ns / size).toPrecision(4))} ${unit}`;
}

function legend(entries) {
  return html("div", {class: "controls"}, entries.map(([name, colour]) =>
    html("label", {}, html("span", {class: "swatch", style: `background:${colour}`}), name)));
}

/** Shows `size` of the items at a time; `draw` makes a node of a slice of them. */
function paged(items, size, draw) {
  const box = html("div");
  function show(first) {
    const last = Math.min(first + size, items.length);
    const button = (text, to, disabled) => html("button", {disabled, onclick: () => show(to)}, text);
    box.replaceChildren(draw(items.slice(first, last)));
    if (items.length <= size) return;
    box.append(html("div", {class: "controls"},
      button("Previous", first - size, first === 0), button("Next", last, last === items.length),
      faint(`${grouped(first + 1)} to ${grouped(last)} of ${grouped(items.length)}`)));
  }
  show(0);
  return box;
}

function unquote(token) {
  if (!token.startsWith('"')) return token;
  return token.slice(1, -1).replace(/\\(x\w\w|u\w{4}|.)/g, (_, code) => code.length > 1
    ? String.fromCharCode(parseInt(code.slice(1), 16))
    : ({n: "\n", r: "\r", t: "\t"})[code] ?? code);
}

/** Takes a line of the text trace apart. */
function parseEvent([ordinal, line]) {
  const [time, host, kind, ...rest] = line.match(/(?:"(?:\\.|[^"\\])*"|[^ "])+/g);
  const fields = {};
  for (const token of rest) {
    const equals = token.indexOf("=");
    fields[token.slice(0, equals)] = unquote(token.slice(equals + 1));
  }
  return {ordinal, time: Number(time), host: unquote(host), kind, fields};
}

const isError = ({fields}) =>
  Boolean(fields.syndrome || fields.nak || fields.corrupt || (fields.cq && fields.status && !fields.op));

document.addEventListener("mousemove", ({target, clientX, clientY}) => {
  const tip = document.getElementById("tip");
  const text = target instanceof Element && target.closest("[data-tip]")?.getAttribute("data-tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
});
