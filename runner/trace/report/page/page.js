// The list of runs, and the run that the address names.

const summaries = document.querySelectorAll("script.summary");
const filterBox = document.querySelector("input");
const runs = [...document.querySelectorAll("script.run")].map((each, index) => ({index, ...readJson(each)}));
const hasFailed = ({verdict}) => verdict !== "passed" && verdict !== "skipped";
const variantOf = ({adapter, point}) => [adapter, ...point.map((pair) => pair.join("="))].join(" ");
const section = (title, content) => html("section", {}, html("h3", {}, title), content);

function currentRun() {
  return runs[location.hash.slice(1)] ?? runs.find(hasFailed) ?? runs[0];
}

function markCurrentRun() {
  for (const link of document.querySelectorAll("#runs a")) {
    link.toggleAttribute("aria-current", link.getAttribute("href") === `#${currentRun().index}`);
  }
}

function listRuns() {
  const wanted = filterBox.value.toLowerCase();
  const shown = runs.filter((run) =>
    `${run.scenario} ${variantOf(run)} ${run.verdict}`.toLowerCase().includes(wanted));
  shown.sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)));
  const link = (run) => html("a", {href: `#${run.index}`},
    html("span", {class: run.verdict}, hasFailed(run) ? "✗ " : run.verdict === "passed" ? "✓ " : "– "),
    run.scenario, html("small", {class: "faint"}, variantOf(run)));
  document.getElementById("runs").replaceChildren(paged(shown, 500, (some) => html("div", {}, some.map(link))));
  markCurrentRun();
}

function faultTable(faults) {
  const row = ({fault, place, chances, fired}) => html("tr", {},
    html("td", {class: fired === 0 && "failed"}, fault),
    html("td", {}, `could have fired ${countOf(chances, "time")}, and fired ${countOf(fired, "time")} `, faint(place)));
  return paged(faults, 12, (some) => html("table", {class: "reasons"}, some.map(row)));
}

function sectionsOf(summary) {
  const events = summary.events.map(parseEvent);
  const cqes = events.filter(({kind}) => kind === "cqe");
  const ladder = events.length > 0 && new Ladder(events, summary);
  const plots = fabricPlots(summary.fabric);
  return [
    summary.reasons.length > 0 && section("Reasons", reasonTable(summary.reasons, events, ladder)),
    plots && section("Traffic over time", plots),
    ladder && section("Host, adapter and wire", ladder.node),
    summary.totals.length > 0 && section("Where the time went", requestTimes(summary)),
    cqes.length > 0 && section("Completions", completionCards(cqes, summary.family)),
  ];
}

function showRun() {
  const run = currentRun();
  const summary = readJson(summaries[run.index]);
  const keysOf = ({point}) => JSON.stringify(point.map(([key]) => key));
  const sweep = runs.filter((other) => other.scenario === run.scenario && keysOf(other) === keysOf(run));
  const facts = [variantOf(run)];
  if (summary) facts.push(summary.link, duration(run.time), countOf(sum(summary.counts), "event"));
  document.getElementById("run").replaceChildren(html("div", {},
    html("h2", {}, run.scenario || run.adapter),
    html("p", {}, run.scenario && html("b", {class: run.verdict}, `${run.verdict.replace("_", " ")} `),
      faint(facts.join(" · "))),
    run.message && html("pre", {}, run.message),
    run.faults.length > 0 && section("Faults", faultTable(run.faults)),
    run.point.length > 0 && sweep.length > 1 && section("Sweep", sweepPlots(sweep)),
    summary ? sectionsOf(summary) : []));
  markCurrentRun();
}

const failures = runs.filter(hasFailed).length;
document.getElementById("tally").append(faint(countOf(runs.length, "run")),
  failures ? html("span", {class: "failed"}, `, ${grouped(failures)} failed`) : "");
filterBox.oninput = listRuns;
listRuns();
if (runs.length > 0) {
  addEventListener("hashchange", showRun);
  showRun();
}
