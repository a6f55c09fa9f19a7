// Every page works without this. It only fetches a page again and swaps in the parts marked data-swap.
"use strict";

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

async function get(address) {
  const answer = await fetch(address);
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.text();
}

// swap keeps the keyboard's place, and leaves a part alone while text in it is selected.
function swap(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const old of document.querySelectorAll("[data-swap]")) {
    const fresh = page.getElementById(old.id);
    if (!fresh || old.isEqualNode(fresh)) continue;
    if (!getSelection().isCollapsed && getSelection().containsNode(old, true)) continue;
    for (const row of fresh.querySelectorAll("tr[id]")) {
      if (!document.getElementById(row.id)) row.classList.add("arrived");
    }
    const name = (link) => link.id || link.getAttribute("href");
    const focused = old.contains(document.activeElement) && name(document.activeElement);
    old.replaceWith(fresh);
    if (focused) [fresh, ...fresh.querySelectorAll("a")].find((link) => name(link) === focused)?.focus({ preventScroll: true });
  }
  return page;
}

async function followTraffic(button, cursor) {
  let paused = false;
  const show = (state) => {
    button.dataset.state = paused ? "Paused" : state;
    button.textContent = paused ? "Paused · resume" : state + " · pause";
  };
  button.onclick = () => {
    paused = !paused;
    show("Live");
  };
  button.hidden = false;
  show("Live");
  // A hidden tab does not wait, as a browser has only six connections to a host.
  for (let lost = false; ; await sleep(lost ? 3000 : 500)) {
    if (paused || document.hidden) continue;
    try {
      if (!lost) await get("arrival?cursor=" + cursor);
      const html = await get(location.href);
      if (!paused) cursor = swap(html).getElementById("summary").dataset.cursor;
      lost = false;
    } catch {
      lost = true;
    }
    show(lost ? "Reconnecting" : "Live");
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
        getSelection().removeAllRanges();
        swap(await get(address));
        history.replaceState(null, "", address);
      }
    } catch {
      form.submit();
    }
    busy = false;
  };
}

async function awaitAudit() {
  while (document.querySelector("[data-running]")) {
    await sleep(2000);
    await get(location.href).then(swap, () => {});
  }
}

const summary = document.getElementById("summary");
const epochs = document.getElementById("epochs");
if (summary) followTraffic(document.getElementById("live"), summary.dataset.cursor);
if (epochs) stepThroughEpochs(epochs);
awaitAudit();
