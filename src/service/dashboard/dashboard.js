// The dashboard polls the API and patches the page in place, so that focus and selections last.
// Whatever comes from the server is set as text, never as markup.

/**
 * @typedef {{Pct: number, SourceCount: number, Inserted: number, Updated: number, Deleted: number}} Progress
 * @typedef {{ID: string, RunID: string, Status: string, Error: string, StartTime: string, EndTime: ?string,
 *   TimeTakenInMs: ?number, Progress: Progress, Notices: string[], Items: {Status: string}[]}} Job
 * @typedef {{ID: string, Status: string, Active: boolean, NextRun: ?string, LateByMs: number, Error: string,
 *   Remaining: ?number, LastRun: ?{Status: string, Error: string, EndTime: ?string},
 *   Schedule: {Cron: string, Every: string, Timezone: string}}} Schedule
 */

const PAUSE_MS = 500;
const MOST_ROWS = 200;
const MOST_CHUNKS_TO_COME = 5000;
const PLOTTED_RUNS = 100;
const RUNS_PER_PAGE = 5;

let shownRuns = RUNS_PER_PAGE;
let refreshes = 0;
let timer = 0;

class Unauthorized extends Error {}

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

/** @type {(selector: string) => string} */
const inputValue = (selector) => /** @type {HTMLInputElement} */ (find(selector)).value;

/** @type {(element: Element, text: string) => void} */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {(route: string, method?: string) => Promise<any>} */
async function api(route, method = "GET") {
  const token = sessionStorage.getItem("token");
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const response = await fetch(`v1/api/${route}`, { method, headers });
  if (response.status === 401) throw new Unauthorized();
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.Error);
  return answer;
}

/** @type {(count: number) => string} */
const formatCount = (count) => count.toLocaleString("en");

/** @type {(ms: number) => string} */
function formatSpan(ms) {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 1) return `${Math.max(0, Math.round(ms))} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** @type {(time: string) => string} */
const formatTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @type {(progress: Progress) => string} */
function formatCounts({ SourceCount, Inserted, Updated, Deleted }) {
  const changes = Object.entries({ inserted: Inserted, updated: Updated, deleted: Deleted })
    .filter(([, count]) => count)
    .map(([change, count]) => `${formatCount(count)} ${change}`);
  return `${formatCount(SourceCount)} rows: ${changes.join(", ") || "no change"}`;
}

/**
 * Makes `list` hold one row for each entry, and keeps the rows that it already has.
 * @template Entry
 * @param {HTMLElement} list
 * @param {string} template
 * @param {Map<string, Entry>} entries
 * @param {(row: HTMLElement, entry: Entry) => void} fill
 */
function showRows(list, template, entries, fill) {
  const rows = new Map([...list.querySelectorAll("li")].map((row) => [row.dataset.key ?? "", row]));
  for (const [key, row] of rows) if (!entries.has(key)) row.remove();
  const blank = find("li", /** @type {HTMLTemplateElement} */ (find(template)).content);
  const focused = document.activeElement;
  [...entries].forEach(([key, entry], position) => {
    const row = rows.get(key) ?? /** @type {HTMLElement} */ (blank.cloneNode(true));
    row.dataset.key = key;
    if (list.children[position] !== row) list.insertBefore(row, list.children[position] ?? null);
    fill(row, entry);
  });
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @type {(row: HTMLElement, subject: Job | Schedule, when: string, detail: string) => void} */
function fillCells(row, { ID, Status }, when, detail) {
  setText(find(".id", row), ID);
  find(".id", row).setAttribute("href", `#${new URLSearchParams({ id: ID })}`);
  setText(find(".status", row), Status);
  find(".status", row).dataset.status = Status;
  setText(find(".when", row), when);
  setText(find(".detail", row), detail);
}

/** @type {(button: HTMLElement, label: string, collection: string, id: string) => void} */
function bindAction(button, label, collection, id) {
  setText(button, label);
  button.setAttribute("aria-label", `${label} ${id}`);
  button.onclick = async () => {
    setText(find("#refusal"), "");
    await api(`${collection}/${encodeURIComponent(id)}/${label.toLowerCase()}`, "POST").catch((error) =>
      setText(find("#refusal"), error.message),
    );
    refresh();
  };
}

/**
 * A run cuts each chunk just before it reads it, so those to come are estimated from the work that is left.
 * @type {(job: Job) => number}
 */
function chunksToCome({ Items, Progress: { Pct } }) {
  // One that has changed rows stays running until the commit, so all but the last are taken for finished.
  const finished = Items.filter(({ Status }) => Status !== "queued").length - 0.5;
  if (Pct < 1) return 0;
  return Math.min(Math.max(0, Math.floor((100 * finished) / Pct) - Items.length), MOST_CHUNKS_TO_COME);
}

/** @type {(row: HTMLElement, job: Job) => void} */
function drawChunks(row, job) {
  const canvas = /** @type {HTMLCanvasElement} */ (find("canvas", row));
  const states = [...job.Items.map((item) => item.Status), ...Array(chunksToCome(job)).fill("queued")];
  const width = canvas.clientWidth * devicePixelRatio;
  const cell = Math.round((states.length > 2000 ? 4 : states.length > 300 ? 8 : 14) * devicePixelRatio);
  const columns = Math.max(1, Math.floor(width / cell));
  canvas.width = width;
  canvas.height = Math.max(1, Math.ceil(states.length / columns) * cell);
  const [done, running, queued] = ["done", "running", "queued"].map((wanted) =>
    formatCount(states.filter((state) => state === wanted).length),
  );
  const legend = `Chunks: ${done} done, ${running} running or uncommitted, about ${queued} to come`;
  canvas.setAttribute("aria-label", legend);
  setText(find(".legend", row), legend);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  states.forEach((state, index) => {
    context.fillStyle = style.getPropertyValue(`--${state}`) || style.getPropertyValue("--line");
    context.fillRect((index % columns) * cell, Math.floor(index / columns) * cell, cell * 0.85, cell * 0.85);
  });
}

/** @type {(row: HTMLElement, job: Job) => void} */
function fillRunning(row, job) {
  const elapsed = formatSpan(Date.now() - Date.parse(job.StartTime));
  fillCells(row, job, `${job.Progress.Pct.toFixed(1)}% after ${elapsed}`, formatCounts(job.Progress));
  bindAction(find(".cancel", row), "Cancel", "job", job.ID);
  find("progress", row).setAttribute("value", String(job.Progress.Pct));
  find("progress", row).setAttribute("aria-label", `Progress of ${job.ID}`);
  drawChunks(row, job);
}

/** @type {(row: HTMLElement, job: Job) => void} */
function fillEnded(row, job) {
  const when = `${formatTime(job.StartTime)}, ${formatSpan(job.TimeTakenInMs ?? 0)}`;
  fillCells(row, job, when, job.Status === "done" ? formatCounts(job.Progress) : "");
  setText(find(".error", row), job.Error);
  find("details", row).hidden = !job.Notices.length;
  setText(find("summary", row), job.Notices.length === 1 ? "1 note" : `${job.Notices.length} notes`);
  setText(find(".notes", row), job.Notices.join("\n"));
}

/** @type {(row: HTMLElement, schedule: Schedule, isLive: boolean) => void} */
function fillSchedule(row, schedule, isLive) {
  const { ID, Active, NextRun, LateByMs, LastRun, Remaining, Schedule: rule } = schedule;
  const next = Active && NextRun ? `next ${formatTime(NextRun)}` : "no next run";
  const details = [
    rule.Cron ? `${rule.Cron} (${rule.Timezone})` : rule.Every ? `every ${rule.Every}` : "once",
    Remaining === null ? "" : `${Remaining} left`,
    LastRun ? `last run: ${LastRun.Status}` : "",
  ];
  fillCells(row, schedule, LateByMs ? `due ${formatSpan(LateByMs)} ago` : next, details.filter(Boolean).join(" · "));
  bindAction(find(".run", row), "Run", "schedules", ID);
  bindAction(find(".pause", row), Active ? "Pause" : "Resume", "schedules", ID);
  bindAction(find(".cancel", row), "Cancel", "job", ID);
  find(".cancel", row).hidden = !isLive;
  setText(find(".error", row), LastRun?.Status === "error" ? LastRun.Error : "");
}

/** @type {(figure: HTMLElement, title: string, runs: Job[], measure: (run: Job) => number,
 *   format: (value: number) => string) => void} */
function plot(figure, title, runs, measure, format) {
  const svg = find("svg", figure);
  const highest = Math.max(0, ...runs.map(measure));
  const slot = 100 / Math.max(runs.length, 20);
  const bars = [...runs].reverse().map((run, index) => {
    const bar = document.createElementNS(svg.namespaceURI, "rect");
    const height = Math.max(1.5, (100 * measure(run)) / (highest || 1));
    const box = { x: index * slot, y: 100 - height, width: 0.8 * slot, height };
    for (const [name, percent] of Object.entries(box)) bar.setAttribute(name, `${percent}%`);
    bar.setAttribute("data-status", run.Status);
    const tip = bar.appendChild(document.createElementNS(svg.namespaceURI, "title"));
    tip.textContent = `${formatTime(run.StartTime)}: ${format(measure(run))}, ${run.Status}`;
    return bar;
  });
  setText(find("figcaption", figure), `${title}, oldest first; at most ${format(highest)}`);
  svg.replaceChildren(...bars);
}

/** @type {(id: string, runs: Job[]) => void} */
function showHistory(id, runs) {
  const section = find("#history");
  const state = JSON.stringify([id, runs[0]?.RunID, shownRuns]);
  if (section.dataset.state === state) return;
  section.dataset.state = state;
  section.hidden = !id;
  setText(find("#history-title"), `History of ${id}`);
  /** @type {(run: Job) => number} */
  const changed = ({ Status, Progress: p }) => (Status === "done" ? p.Inserted + p.Updated + p.Deleted : 0);
  plot(find("#durations"), "Duration", runs, (run) => run.TimeTakenInMs ?? 0, formatSpan);
  plot(find("#changes"), "Changed rows", runs, changed, formatCount);
  showRows(find("#runs"), "#ended-row", new Map(runs.slice(0, shownRuns).map((run) => [run.RunID, run])), fillEnded);
  find("#older").hidden = runs.length <= shownRuns;
}

/** @type {<Entry extends {ID: string}>(entries: Entry[]) => Map<string, Entry>} */
function filtered(entries) {
  const wanted = inputValue("#filter").toLowerCase();
  const matches = entries.filter((entry) => entry.ID.toLowerCase().includes(wanted));
  return new Map(matches.slice(0, MOST_ROWS).map((entry) => [entry.ID, entry]));
}

/** @type {(schedules: Schedule[], live: Job[], broken: Record<string, string>) => void} */
function showSchedules(schedules, live, broken) {
  const troubled = schedules.filter(({ Status }) => ["stuck", "late", "failing"].includes(Status));
  // In a list too long to show, those in trouble go first.
  const shown = filtered(schedules.length > MOST_ROWS ? [...new Set([...troubled, ...schedules])] : schedules);
  const liveIds = new Set(live.map((job) => job.ID));
  showRows(find("#schedules"), "#schedule-row", shown, (row, entry) => fillSchedule(row, entry, liveIds.has(entry.ID)));
  setText(find("#more"), shown.size < schedules.length ? `${shown.size} of ${schedules.length} shown` : "");
  const problems = Object.values(broken);
  const consequence = "Until a file is mended, its last good version goes on, if this server has read one.";
  setText(find("#broken"), problems.length ? [...problems, consequence].join("\n") : "");
  const trouble = troubled.length ? ` · ${troubled.length} late, stuck or failing` : "";
  setText(find("#summary"), `${live.length} running · ${schedules.length} scheduled${trouble}`);
}

/** Fetches all that the page shows, and returns the function that shows it. */
async function load() {
  const [listed, schedules] = await Promise.all([api("jobs?items=false"), api("schedules")]);
  /** @type {Job[]} */
  const jobs = listed.Jobs;
  const liveIds = [...filtered(jobs.filter((job) => !job.EndTime)).keys()].slice(0, 40);
  /** @type {Job[]} */
  const detailed = liveIds.length ? (await api(`job/${liveIds.map(encodeURIComponent)}`)).Jobs : [];
  const known = [...jobs, ...schedules.Items].map((entry) => entry.ID);
  const asked = new URLSearchParams(location.hash.slice(1)).get("id") ?? "";
  // Until the user picks an id, the history stays with the first that it showed.
  const id = [asked, find("#history").dataset.id, known[0]].find((candidate) => known.includes(candidate)) ?? "";
  const runs = id ? (await api(`history/${encodeURIComponent(id)}?items=false&limit=${PLOTTED_RUNS}`)).Items : [];
  return () => {
    find("#history").dataset.id = id;
    showRows(find("#running"), "#running-row", filtered(detailed), fillRunning);
    showRows(find("#recent"), "#ended-row", filtered(jobs.filter((job) => job.EndTime)), fillEnded);
    showSchedules(schedules.Items, jobs.filter((job) => !job.EndTime), schedules.BrokenFiles);
    showHistory(id, runs);
  };
}

/** @type {(isNeeded: boolean) => void} */
function askForToken(isNeeded) {
  find("#login").hidden = !isNeeded;
  find("#main").hidden = isNeeded;
  if (!isNeeded) return;
  setText(find("#offline"), sessionStorage.getItem("token") ? "The server did not accept that token." : "");
  find("#token").focus();
}

async function refresh() {
  const turn = ++refreshes;
  const start = performance.now();
  clearTimeout(timer);
  try {
    const show = await load();
    if (turn !== refreshes) return;
    askForToken(false);
    setText(find("#offline"), "");
    show();
  } catch (error) {
    if (turn !== refreshes) return;
    if (error instanceof Unauthorized) return askForToken(true);
    setText(find("#offline"), `This page is out of date: ${/** @type {Error} */ (error).message}`);
  }
  // A server with much to tell is asked less often.
  timer = setTimeout(refresh, PAUSE_MS + Math.min(10 * (performance.now() - start), 5000));
}

find("#login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", inputValue("#token").replace(/[^ -~]/g, "?")); // A header holds only ASCII.
  refresh();
};
find("#filter").oninput = refresh;
find("#older").onclick = () => {
  shownRuns *= 4;
  refresh();
};
window.onhashchange = async () => {
  shownRuns = RUNS_PER_PAGE;
  await refresh();
  find("#history-title").focus();
};
refresh();
