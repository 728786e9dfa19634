// One button estimates the job, and then starts it. Any change takes the estimate back.

import { ApiError, api, attempt } from "./api.js";
import { Drop } from "./drop.js";
import { budget } from "./forms.js";

const form = document.querySelector("main form");
const [go, doing, panel] = ["go", "doing", "estimate"].map((id) => document.getElementById(id));
const drops = [...form.querySelectorAll(".drop")].map((box) => new Drop(box, forget));
let estimated = null;
let changes = 0;

function forget() {
  estimated = null;
  changes += 1;
  panel.hidden = true;
  go.textContent = "Estimate";
}

function showParts() {
  const takes = form.querySelector("[name=team]:checked").dataset.takes.split(" ");
  for (const part of form.querySelectorAll("[data-part]")) {
    part.hidden = part.disabled = !takes.includes(part.dataset.part);
  }
}

function schema(text) {
  if (!text.startsWith("{")) return { fields: text.split("\n").filter((line) => line.trim()) };
  try {
    return { schema: JSON.parse(text) };
  } catch (error) {
    throw new ApiError(`The schema is not valid JSON: ${error.message}`);
  }
}

async function request() {
  const typed = new FormData(form);
  const asked = { team: typed.get("team"), goal: typed.get("goal") || null };
  for (const name of ["rows", "overview", "batch", "fresh"]) asked[name] = typed.has(name);
  if (typed.has("fields")) Object.assign(asked, schema(typed.get("fields").trim()));
  const shown = drops.filter((drop) => !drop.box.closest("[hidden]"));
  if (drops[0].isEmpty && form.querySelector("[data-part=question]").hidden) {
    throw new ApiError("Add some documents first.");
  }
  doing.textContent = "Uploading…";
  for (const drop of shown) if (!drop.isEmpty) asked[drop.box.dataset.name] = await drop.upload();
  return asked;
}

function showEstimate() {
  const { inputs, calls, tokens, cost, unreadable } = estimated.figures;
  const dollars = cost === null ? "price unknown" : `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
  for (const [name, figure] of Object.entries({ inputs, calls, tokens, cost: dollars })) {
    panel.querySelector(`[data-figure=${name}]`).textContent = figure.toLocaleString("en");
  }
  const { max_tokens, max_cost } = budget(form);
  const cautions = Object.entries(unreadable).map(
    ([cause, count]) => `${count} cannot be read (${cause.replaceAll("_", " ")}) and would fail.`,
  );
  if (tokens > max_tokens || cost > max_cost) cautions.push("That is over the budget, so the job would pause there.");
  panel.querySelector("[data-caution]").textContent = cautions.join(" ");
  panel.hidden = false;
  go.textContent = "Start the job";
}

async function estimate() {
  const before = changes;
  const asked = await request();
  doing.textContent = "Reading the files…";
  const figures = await api("POST", "/api/estimate", asked);
  if (changes !== before) return;
  estimated = { asked, figures, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  showEstimate();
  go.scrollIntoView({ block: "nearest" });
}

async function start() {
  doing.textContent = "Starting…";
  const body = { ...estimated.asked, ...budget(form) };
  const { job } = await api("POST", "/api/jobs", body, { "Idempotency-Key": estimated.key });
  location.assign(`/jobs/${job}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (go.ariaBusy) return;
  await attempt(go, estimated ? start : estimate);
  doing.textContent = "";
});

form.addEventListener("input", ({ target }) => {
  if (!target.name.startsWith("max_")) forget();
  else if (estimated) showEstimate();
  showParts();
});

document.getElementById("schema-file").addEventListener("change", async ({ target }) => {
  form.elements.fields.value = await target.files[0].text();
  target.value = "";
  forget();
});

// A file dropped beside the box must not make the browser leave the form.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  (drops.find((drop) => drop.box.contains(event.target)) ?? drops[0]).take(event.dataTransfer);
});

showParts();
