// Every page works without this. It only fetches a page again and swaps in the parts marked data-swap.
"use strict";

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

async function get(address) {
  const answer = await fetch(address);
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.text();
}

// swap changes only the nodes that differ, so selected text and the keyboard's place stay where they are.
function swap(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const old of document.querySelectorAll("[data-swap]")) {
    const fresh = page.getElementById(old.id);
    if (!fresh) continue;
    for (const row of fresh.querySelectorAll("tr[id]")) {
      if (!document.getElementById(row.id)) row.classList.add("arrived");
    }
    update(old, fresh);
  }
}

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name); // the reader opens a details
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);

  const waiting = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    const at = counterpart(waiting, child);
    if (at < 0) {
      old.insertBefore(child, waiting[0] ?? null);
      continue;
    }
    for (const gone of waiting.splice(0, at)) gone.remove();
    update(waiting.shift(), child);
  }
  for (const gone of waiting) gone.remove();
}

// counterpart finds a node by its id, and otherwise takes the next one if that is of its sort.
function counterpart(nodes, node) {
  if (node.id) return nodes.findIndex((other) => other.id === node.id);
  return nodes[0]?.nodeName === node.nodeName && !nodes[0].id ? 0 : -1;
}

async function followTraffic(button, summary) {
  let paused = false;
  let lost = false;
  const show = () => {
    const state = lost ? "Reconnecting" : "Live";
    button.dataset.state = paused ? "Paused" : state;
    button.textContent = paused ? "Paused · resume" : state + " · pause";
  };
  button.onclick = () => {
    paused = !paused;
    show();
  };
  button.hidden = false;
  show();
  // A hidden tab does not wait, as a browser has only six connections to a host.
  for (; ; await sleep(lost ? 3000 : 500)) {
    if (paused || document.hidden) continue;
    try {
      if (!lost) await get("arrival?cursor=" + summary.dataset.cursor);
      const html = await get(location.href);
      if (!paused) swap(html);
      lost = false;
    } catch {
      lost = true;
    }
    show();
  }
}

function stepThroughEpochs(form) {
  const slider = form.elements.epoch;
  let busy = false;
  // One request at a time, and the last is for where the slider came to rest.
  slider.oninput = async () => {
    if (busy) return;
    busy = true;
    try {
      for (let shown; shown !== slider.value; ) {
        shown = slider.value;
        const address = "?" + new URLSearchParams(new FormData(form));
        swap(await get(address));
        history.replaceState(null, "", address);
      }
    } catch {
      form.submit();
    }
    busy = false;
  };
}

async function awaitVerification() {
  while (document.querySelector("[data-running]")) {
    await sleep(2000);
    await get(location.href).then(swap, () => {});
  }
}

const summary = document.getElementById("summary");
const epochs = document.getElementById("epochs");
if (summary) followTraffic(document.getElementById("live"), summary);
if (epochs) stepThroughEpochs(epochs);
awaitVerification();
