// Where the time of requests went, and why some failed.

const receivesLast = (a, b) => Number(a.op === "recv") - Number(b.op === "recv");

function timeBars(rows) {
  // A receive may wait for any length of time, which says nothing of the adapter.
  const sends = rows.filter(({op}) => op !== "recv");
  const longest = Math.max(...(sends.length ? sends : rows).map(({legs}) => sum(legs)));
  const bar = (legs) => html("div", {class: "bar"}, legs.map((time, leg) => time > 0 && html("span", {
    style: `width:${100 * time / Math.max(longest, sum(legs))}%;background:${COLOURS[leg]}`,
    "data-tip": `${tables.legs[leg]}: ${duration(time)}`,
  })));
  return html("table", {class: "requests"}, rows.map(({label, note, failed, legs}) => html("tr", {},
    html("td", {class: Boolean(failed) && "failed"}, `${label} `, faint(note)),
    html("td", {}, duration(sum(legs))), html("td", {}, bar(legs)))));
}

function requestTimes({totals, requests, hosts}) {
  const means = totals.filter(({count}) => count > 4).map(({op, count, legs}) =>
    ({op, label: op, note: `mean of ${grouped(count)}`, legs: legs.map((time) => time / count)}));
  const each = requests.map((request) => ({
    ...request,
    label: words(request.op, request.wr_id && `wr_id ${request.wr_id}`),
    note: `${hosts[request.host]}, QP ${request.qp}, ${grouped(request.bytes)} B`,
  }));
  const list = html("div");
  function order(slowestFirst) {
    each.sort((a, b) => receivesLast(a, b) || (slowestFirst ? sum(b.legs) - sum(a.legs) : a.start - b.start));
    list.replaceChildren(paged(each, 16, (some) => timeBars([...means.sort(receivesLast), ...some])));
  }
  order(false);
  const taken = tables.legs.map((name, leg) => [name, COLOURS[leg]])
    .filter((_, leg) => totals.some(({legs}) => legs[leg] > 0));
  const all = sum(totals.map(({count}) => count));
  return html("div", {}, legend(taken), list, each.length > 1 && html("div", {class: "controls"},
    html("label", {}, html("input", {type: "checkbox", onchange: ({target}) => order(target.checked)}),
      "Slowest first"),
    each.length < all && faint(`The means cover all ${grouped(all)} requests; the list has the first and the slowest.`)));
}

function reasonTable(reasons, events, ladder) {
  const EFFECTS = {send_error: "send failed", recv_error: "receive failed", refusal: "refused", drop: "dropped",
    warning: "warning"};
  const rows = [...reasons].sort((a, b) => a.first - b.first).map(({count, first, line}) => {
    const {time, host, fields} = parseEvent([first, line]);
    const listed = events.find(({ordinal}) => ordinal === first);
    return html("tr", {},
      html("td", {class: "failed"}, EFFECTS[fields.effect]),
      html("td", {}, `${fields.text} `,
        faint(`${host}, at ${duration(time)}${count > 1 ? `, and ${grouped(count - 1)} more like it` : ""}`)),
      html("td", {}, listed && html("button", {onclick: () => ladder.reveal(listed)}, "Show")));
  });
  return paged(rows, 12, (some) => html("table", {class: "reasons"}, some));
}
