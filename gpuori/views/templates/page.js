const form = byId("form"), limits = JSON.parse(byId("limits").textContent);
const task = () => form.elements.task.value;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

function input() {
  const file = byId("file").files[0], text = byId("text").value.trim();
  if (!file && !text) throw new Error("Paste a sequence, choose a file, or load the example.");
  const body = file || new Blob([/^(>|LOCUS)/.test(text) ? text : `>sequence\n${text}`]);
  if (body.size > limits.bytes) throw new Error(`The input is over the limit of ${limits.bytes / 1e6} MB.`);
  return { body, name: file ? file.name : "the pasted text" };
}

function showResult(job) {
  const { result } = job, plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
  byId("summary").textContent = result.rows
    ? `${plural(result.origins, "origin")} among ${plural(result.rows.length, "sequence")}`
    : `${plural(result.calls.length, "call")} in ${plural(result.bases, "base")}`;
  byId("about").textContent = `Model ${result.model}, ${result.method}.`
    + (result.rows ? " A probability supposes that half of such sequences are origins." : "");
  byId("downloads").replaceChildren("Download");
  for (const [name, address] of Object.entries(job.files)) {
    Object.assign(add(byId("downloads"), "a", name, "button"), { href: `.${address}`, download: name });
  }
  byId("table").replaceChildren();
  if (result.rows) {
    pagedTable(byId("table"), [
      { title: "Number", value: (row) => row.number, className: "right" },
      { title: "Name", value: (row) => row.name },
      { title: "Class", value: (row) => row.class },
      { title: "Probability", value: (row) => row.probability ?? -1, text: (row) => row.probability?.toFixed(3) ?? "", className: "right" },
    ])(result.rows);
  } else {
    Object.assign(byId("report"), { src: `.${job.files["report.html"]}`, hidden: false });
  }
  byId("result").hidden = false;
  byId("result").scrollIntoView({ behavior: "smooth" });
}

async function run() {
  const { body, name } = input();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  query.set("name", name);
  byId("stage").textContent = "Sending";
  byId("progress").removeAttribute("value");
  byId("working").hidden = false;
  let job = await (await ask(`api/jobs?${query}`, { method: "POST", body, headers: { "Content-Type": "application/octet-stream" } })).json();
  for (let wait = 50; job.state === "waiting" || job.state === "running"; wait = Math.min(2 * wait, 500)) {
    byId("stage").textContent = job.state === "waiting" ? "Waiting for other jobs" : `Working: ${Math.round(100 * job.progress)}%`;
    byId("progress").value = job.progress;
    await pause(wait);
    job = await (await ask(`api/jobs/${job.id}`)).json();
  }
  if (job.state === "failed") throw new Error(job.error);
  showResult(job);
}

function showError(error) {
  Object.assign(byId("error"), { textContent: error.message, hidden: false });
}

form.onsubmit = async (event) => {
  event.preventDefault();
  for (const id of ["error", "result", "report"]) byId(id).hidden = true;
  byId("run").disabled = true;
  await run().catch(showError);
  byId("run").disabled = false;
  byId("working").hidden = true;
};

form.onchange = () => {
  byId("circles").hidden = byId("circular").disabled = task() !== "scan";
  byId("run").textContent = task() === "scan" ? "Find origins" : "Classify";
};
form.onchange();

// Whichever was given last is the input.
byId("text").oninput = () => { byId("file").value = ""; };
byId("file").oninput = () => { byId("text").value = ""; };
byId("example").onclick = () => ask(`api/example?task=${task()}`).then(async (response) => {
  byId("text").value = await response.text();
  byId("file").value = "";
  byId("species").value = "sc";
  byId("circular").checked = false;
}).catch(showError);
