const data = JSON.parse(byId("data").textContent);
const records = data.records.map(([name, start, end], index) => ({ name, start, end, index, calls: [], missed: [] }));
const calls = data.calls.map(([index, position, start, end, probability, strand, motif, known]) => {
  const record = records[index], name = known || `ori_${record.name}_${position + 1}`;
  return { record, position, start, end, probability, strand, motif, name, isNew: data.known !== null && !known };
});
const missed = (data.known || []).filter((row) => !row[4]).map(([index, start, end, name]) => (
  { record: records[index], start, end, name, position: (start + end) / 2 }
));
for (const origin of missed) origin.record.missed.push(origin);

const place = (row) => row.record.index * 2 ** 33 + row.position;
const nameColumn = { title: "Name", value: (row) => row.name };
const recordColumn = { title: "Record", value: place, text: (row) => row.record.name };
const bound = (title, value) => ({ title, value, text: (row) => number(value(row)), className: "right" });
const spanColumns = [bound("From", (row) => row.start + 1), bound("To", (row) => row.end)];
const showCalls = pagedTable(byId("calls"), [
  nameColumn,
  { title: "Probability", value: (row) => row.probability, text: (row) => row.probability.toFixed(3), className: "right" },
  recordColumn,
  ...spanColumns,
  { title: "Strand", value: (row) => row.strand },
  { title: "Core", value: (row) => row.motif, className: "bases" },
  ...(data.known ? [{ title: "Status", value: (row) => (row.isNew ? "new" : "known") }] : []),
]);
const showMissed = data.known ? pagedTable(byId("missed"), [nameColumn, recordColumn, ...spanColumns], 10) : () => {};

const MAP_ROWS = 30;
let mapRows = MAP_ROWS;

function drawRecord(record, longest) {
  const row = add(byId("map"), "div", undefined, "record");
  add(row, "span", record.name).title = `${record.name}: ${number(record.end - record.start)} bp`;
  const svgPart = (parent, tag) => parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  const svg = svgPart(row, "svg"), length = Math.max(record.end - record.start, 1);
  const x = (item) => (1000 * (item.position - record.start)) / length;
  svg.setAttribute("viewBox", "0 0 1000 28");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.style.width = `${Math.max((100 * length) / longest, 0.5)}%`;
  const ticks = (some) => some.map((call) => `M${x(call)} 21v${-2 - 17 * call.probability}`).join("");
  const paths = {
    axis: "M0 21H1000",
    call: ticks(record.calls.filter((call) => !call.isNew)),
    new: ticks(record.calls.filter((call) => call.isNew)),
    missed: record.missed.map((origin) => `M${x(origin)} 22v5`).join(""),
  };
  for (const [className, path] of Object.entries(paths)) {
    const element = svgPart(svg, "path");
    element.setAttribute("class", className);
    element.setAttribute("d", path);
  }
  svg.onpointermove = svg.onpointerdown = (event) => {
    const box = svg.getBoundingClientRect(), at = (1000 * (event.clientX - box.left)) / box.width;
    const items = [...record.calls, ...record.missed];
    if (!items.length) return;
    const item = items.reduce((a, b) => (Math.abs(x(b) - at) < Math.abs(x(a) - at) ? b : a));
    const about = "probability" in item ? `probability ${item.probability.toFixed(3)}` : "known, and missed";
    byId("pointed").textContent = `${item.name}: ${record.name} ${number(item.start + 1)} to ${number(item.end)}, ${about}`;
  };
}

function drawMap(matching) {
  const size = (record) => record.end - record.start;
  const shown = [...matching].sort((a, b) => size(b) - size(a)).slice(0, mapRows);
  byId("map").replaceChildren();
  const longest = shown.length ? Math.max(size(shown[0]), 1) : 1;
  for (const record of shown.sort((a, b) => a.index - b.index)) drawRecord(record, longest);
  byId("more").hidden = shown.length === matching.length;
  byId("scale").textContent = `The longest line is ${number(longest)} bp.`
    + (shown.length < matching.length ? ` These are the longest ${number(shown.length)} of ${number(matching.length)} records.` : "");
}

function update() {
  const text = byId("search").value.trim().toLowerCase(), least = Number(byId("least").value), status = byId("status").value;
  // A record's whole name picks that record alone, so that chrI does not bring chrII along.
  const exact = records.find((record) => record.name.toLowerCase() === text);
  const matches = (row) => (exact ? row.record === exact : `${row.name} ${row.record.name} ${row.motif || ""}`.toLowerCase().includes(text));
  const kept = calls.filter((call) => matches(call) && call.probability >= least && (status === "all" || call.isNew === (status === "new")));
  for (const record of records) record.calls = [];
  for (const call of kept) call.record.calls.push(call);
  showCalls(kept);
  showMissed(missed.filter(matches));
  drawMap(records.filter((record) => record.calls.length || matches({ name: "", record })));
}

for (const id of ["search", "least", "status"]) byId(id).oninput = update;
byId("more").onclick = () => { mapRows += 5 * MAP_ROWS; update(); };
update();
