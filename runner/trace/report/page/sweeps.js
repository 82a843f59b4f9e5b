// Plots of a sweep: each measurement against one swept key, with a line for each value of the rest.

const PLOT = {width: 440, height: 230, left: 64, right: 24, top: 10, bottom: 36};
const LINE_COLOURS = [0, 5, 3, 7, 2, 4, 8, 1].map((index) => COLOURS[index]);

/** Round values from 0 up to at least `highest`, in about so many steps. */
function ticksTo(highest, steps = 4) {
  const rough = (highest || 1) / steps;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= rough);
  return Array.from({length: Math.ceil((highest || 1) / step) + 1}, (_, index) => index * step);
}

function plot(name, key, values, lines) {
  const points = lines.flatMap(({runs}) => runs).filter((run) => run.measured.has(name));
  const ticks = ticksTo(points.reduce((most, run) => Math.max(most, run.measured.get(name)), 0));
  const {width, height, left, right, top, bottom} = PLOT;
  const xOf = (value) => left + (width - left - right) * (values.get(value) + 0.5) / values.size;
  const yOf = (value) => height - bottom - (height - top - bottom) * value / ticks.at(-1);
  const label = (value) => name.endsWith("_ns") ? duration(value) : grouped(value);
  const text = (x, y, anchor, content) => svg("text", {x, y, "text-anchor": anchor}, content);

  const line = ({title, colour, runs}) => {
    const measured = runs.filter((run) => run.measured.has(name));
    const placeOf = (run) => [xOf(run.settings.get(key)), yOf(run.measured.get(name))];
    const dot = (run) => svg("a", {href: `#${run.index}`}, svg("circle", {
      cx: placeOf(run)[0], cy: placeOf(run)[1], r: 3.5, fill: colour,
      "data-tip": `${title}\n${key}=${run.settings.get(key)}: ${label(run.measured.get(name))}`,
    }));
    return svg("g", {}, svg("polyline", {stroke: colour, points: measured.map(placeOf).join(" ")}),
      points.length <= 2000 ? measured.map(dot) : []);
  };
  const every = Math.ceil(values.size / 8);
  return html("div", {}, html("h4", {}, name === "time_ns" ? "simulated time" : name), svg("svg", {class: "plot", width, height},
    ticks.flatMap((tick) => [svg("line", {x1: left, x2: width - right, y1: yOf(tick), y2: yOf(tick)}),
                             text(left - 6, yOf(tick) + 4, "end", label(tick))]),
    [...values.keys()].filter((_, index) => index % every === 0)
      .map((value) => text(xOf(value), height - bottom + 15, "middle", value)),
    text((left + width - right) / 2, height - 4, "middle", key), lines.map(line)));
}

function sweepPlots(sweep) {
  const runs = sweep.filter(({verdict}) => verdict === "passed").map((run) => ({
    ...run,
    settings: new Map(run.point),
    measured: new Map([...run.measurements.map(([name, value]) => [name, Number(value)])
      .filter(([, value]) => Number.isFinite(value)), ["time_ns", run.time]]),
  }));
  const names = [...new Set(runs.flatMap((run) => [...run.measured.keys()]))];
  const keys = sweep[0].point.map(([key]) => key);
  const valuesOf = (key) => [...new Set(sweep.map(({point}) => point[keys.indexOf(key)][1]))];
  const plots = html("div");

  function against(key) {
    const byTitle = new Map();
    for (const run of runs) {
      const title = variantOf({...run, point: run.point.filter(([other]) => other !== key)});
      if (!byTitle.has(title)) byTitle.set(title, []);
      byTitle.get(title).push(run);
    }
    const lines = [...byTitle].map(([title, members], index) =>
      ({title, runs: members, colour: LINE_COLOURS[index % LINE_COLOURS.length]}));
    const values = new Map(valuesOf(key).map((value, index) => [value, index]));
    plots.replaceChildren(paged(lines, LINE_COLOURS.length, (some) => html("div", {},
      legend(some.map(({title, colour}) => [title, colour])),
      html("div", {class: "cards"}, names.map((name) => plot(name, key, values, some))))));
  }
  const widest = keys.reduce((a, b) => valuesOf(b).length > valuesOf(a).length ? b : a);
  against(widest);
  return html("div", {}, keys.length > 1 && html("label", {}, "Against ",
    html("select", {onchange: ({target}) => against(keys[target.selectedIndex])},
      keys.map((key) => html("option", {selected: key === widest}, key)))), plots);
}
