// The rates of flows, the depths of queues and the pauses, on one axis of time.

const CHART = {width: 960, height: 190, left: 150, right: 30, top: 8, bottom: 22, row: 14};

const rounded = (number) => Number(number.toPrecision(3));
const rateText = (gbps) => `${rounded(gbps)} Gb/s`;
const bytesText = (bytes) =>
  bytes >= 1e6 ? `${rounded(bytes / 1e6)} MB` : bytes >= 1e3 ? `${rounded(bytes / 1e3)} kB` : `${Math.round(bytes)} B`;
/** Steps of the golden angle keep neighbours apart, however many there are. */
const hueOf = (index) => `hsl(${(210 + index * 137.5) % 360} 65% 48%)`;

const intervalsOf = ({start, end, step, values}) => values.map((value, index) =>
  ({from: start + index * step, to: Math.min(end, start + (index + 1) * step), value}));

class TimeAxis {
  constructor(series, stalls) {
    this.stalls = stalls;
    const first = Math.min(...series.map(({start}) => start), ...stalls.map(({time}) => time));
    const last = Math.max(...series.map(({end}) => end), ...stalls.map(({time}) => time));
    // Traffic that starts late is timed from its start, so that the labels stay short.
    this.zero = first > (last - first) / 4 ? first : 0;
    this.span = last - this.zero || 1;
  }

  xOf(time) {
    return CHART.left + (CHART.width - CHART.left - CHART.right) * (time - this.zero) / this.span;
  }

  /** A chart whose content lies between `CHART.top` and `floor`. */
  chart(kind, floor, content) {
    const upright = (time, attributes) =>
      svg("line", {x1: this.xOf(time), x2: this.xOf(time), y1: CHART.top, y2: floor, ...attributes});
    const tick = (time) => [upright(this.zero + time, {}),
      svg("text", {x: this.xOf(this.zero + time), y: floor + 15, "text-anchor": "middle"}, duration(time))];
    return svg("svg", {class: `history ${kind}`, viewBox: `0 0 ${CHART.width} ${floor + CHART.bottom}`},
      ticksTo(this.span, 10).filter((time) => time <= this.span).flatMap(tick),
      content, this.stalls.map(({time, text}) => upright(time, {class: "stall", "data-tip": text})));
  }
}

const sideLabel = (y, text) => svg("text", {x: CHART.left - 6, y: y + 4, "text-anchor": "end"}, text);

/** `label` writes a value, and `summary` what a series comes to. */
function lineChart(kind, axis, series, label, summary) {
  const ticks = ticksTo(Math.max(...series.flatMap(({values}) => values)));
  const floor = CHART.height - CHART.bottom;
  const yOf = (value) => floor - (floor - CHART.top) * value / ticks.at(-1);
  const lines = series.map((each, index) => {
    const corners = intervalsOf(each).flatMap(({from, to, value}) => [[from, value], [to, value]]);
    const points = [[each.start, 0], ...corners, [each.end, 0]]
      .map(([time, value]) => `${axis.xOf(time).toFixed(1)},${yOf(value).toFixed(1)}`);
    return svg("polyline", {stroke: hueOf(index), points: points.join(" ")});
  });
  const names = legend(series.map(({name}, index) => [name, hueOf(index)]));
  const pick = (picked) => lines.forEach((line) => line.classList.toggle("dim", picked !== null && line !== picked));
  lines.forEach((line, index) => {
    for (const node of [line, names.children[index]]) {
      fill(node, {"data-tip": `${series[index].name}\n${summary(series[index])}`,
                  onmouseenter: () => pick(line), onmouseleave: () => pick(null)}, []);
    }
  });
  const grid = ticks.flatMap((tick) => [sideLabel(yOf(tick), label(tick)),
    svg("line", {x1: CHART.left, x2: CHART.width - CHART.right, y1: yOf(tick), y2: yOf(tick)})]);
  return [axis.chart(kind, floor, [...grid, ...lines]), names];
}

function pauseChart(axis, series) {
  const LONGEST_NAME = 26;
  const rows = series.map((each, index) => {
    const y = CHART.top + index * CHART.row;
    const mark = ({from, to, value}) => svg("rect", {
      x: axis.xOf(from), width: Math.max(axis.xOf(to) - axis.xOf(from), 0.5), y: y + 1, height: CHART.row - 2,
      // The shortest pause still shows.
      opacity: 0.2 + 0.8 * value,
    });
    // Neighbours of one shade are drawn as one.
    const spans = [];
    for (const interval of intervalsOf(each)) {
      const value = Math.ceil(interval.value * 8) / 8;
      if (spans.at(-1)?.value === value) spans.at(-1).to = interval.to;
      else spans.push({...interval, value});
    }
    return svg("g", {"data-tip": `${each.name}\nstopped for ${duration(each.integral)} in all`},
      sideLabel(y + CHART.row / 2, each.name.length > LONGEST_NAME ? `…${each.name.slice(1 - LONGEST_NAME)}` : each.name),
      spans.filter(({value}) => value > 0).map(mark));
  });
  return [axis.chart("pauses", CHART.top + series.length * CHART.row, rows)];
}

/** False if there is nothing to see: no flow of more than a few packets, no queue and no pause. */
function fabricPlots({flows, queues, pauses, stalls}) {
  const all = [flows, queues, pauses].flatMap(({series}) => series);
  if (stalls.length === 0 && all.every(({values}) => values.length < 2)) return false;
  const axis = new TimeAxis(all, stalls);
  const mean = ({integral, start, end}) => integral / (end - start);
  const part = (title, note, largest, {count, series}, draw) => series.length > 0 && html("div", {},
    html("h4", {}, `${title} `, faint(note + (count > series.length ? `; the ${series.length} ${largest} of ${grouped(count)}` : ""))),
    draw(series));
  return html("div", {class: "histories"},
    stalls.map(({time, text}) => html("p", {class: "failed"}, `${text} `, faint(`at ${duration(time)}`))),
    axis.zero > 0 && html("p", {}, faint(`Times count from ${duration(axis.zero)}.`)),
    part("Flows", "the payload that each QP sends, with retransmissions", "largest", flows, (series) =>
      lineChart("rates", axis, series, rateText, (each) => `${bytesText(each.integral / 8)} at ${rateText(mean(each))}`)),
    part("Queues", "the peak in each interval, at the busy outputs of switches", "deepest", queues, (series) =>
      lineChart("depths", axis, series, bytesText, (each) =>
        `peak ${bytesText(Math.max(...each.values))}, mean ${bytesText(mean(each))}`)),
    part("Pauses", "ports that may not send, darker for a larger share of the time", "longest stopped", pauses,
      (series) => pauseChart(axis, series)));
}
