// The server draws everything. This sends what people do, and puts what comes back in its place.
"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const dialog = $("dialog");
const front = $$(".pane").at(-1);

// Regions

// drawn is each element as the server sent it, before anybody opened or selected something in it.
const drawn = new WeakMap($$("[data-region] > *").map((el) => [el, el.outerHTML]));

// <local-time> displays a Unix time in the browser's time zone. Its shadow root leaves the server's markup unchanged.
customElements.define("local-time", class extends HTMLElement {
  connectedCallback() {
    const text = new Date(this.dataset.unix * 1000).toLocaleString([], { dateStyle: "full", timeStyle: "short" });
    (this.shadowRoot ?? this.attachShadow({ mode: "open" })).textContent = text;
  }
});

// patch replaces only the children that differ, and keeps the focus and open details.
function patch(region, html) {
  const fresh = document.createElement("template");
  fresh.innerHTML = html;
  const old = new Map([...region.children].map((el) => [el.id, el]));
  const focused = region.contains(document.activeElement) && document.activeElement;
  const holder = focused && focused.closest("[id]").id;
  const opened = $$("details[open]", region).map((el) => el.id);
  const wanted = [...fresh.content.children].map((el) => {
    const source = el.outerHTML;
    if (drawn.get(old.get(el.id)) === source) return old.get(el.id);
    drawn.set(el, source);
    return el;
  });
  for (const el of old.values()) if (!wanted.includes(el)) el.remove();
  wanted.forEach((el, i) => region.children[i] === el || region.insertBefore(el, region.children[i] ?? null));
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused && !focused.isConnected) {
    const home = document.getElementById(holder);
    const twin = home && [home, ...$$(focused.localName, home)].find((el) => el.isEqualNode(focused) || el.href && el.href === focused.href);
    (twin || region.closest("[tabindex]"))?.focus({ preventScroll: true });
  }
}

// A thread follows its end until the reader scrolls up. A record is shown from its start, once.
const readers = new Map($$(".scroll").map((scroll) => [scroll, { following: !location.hash || !front.contains(scroll), top: 0 }]));

function follow() {
  for (const [scroll, reader] of readers) {
    const record = $(".record:last-child", scroll);
    if (!reader.following || (record && record.id === reader.record)) continue;
    reader.record = record?.id;
    scroll.scrollTop = record ? record.offsetTop - 16 : scroll.scrollHeight;
    reader.top = scroll.scrollTop;
  }
}

function noteScrolling() {
  for (const [scroll, reader] of readers) {
    const atEnd = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 8;
    reader.following = atEnd || (reader.following && scroll.scrollTop >= reader.top);
    reader.top = scroll.scrollTop;
  }
}

for (const scroll of readers.keys()) {
  new ResizeObserver(follow).observe(scroll);
  scroll.addEventListener("scroll", noteScrolling);
}

// A browser allows six connections to a host, so a hidden tab gives up its own.
let events;
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/events?b=" + document.body.dataset.front);
  events.onopen = () => ($("#offline").hidden = true);
  events.onerror = () => ($("#offline").hidden = false);
  events.onmessage = ({ data }) => {
    noteScrolling();
    for (const [id, html] of Object.entries(JSON.parse(data))) {
      const region = document.getElementById(id);
      if (region) patch(region, html);
    }
    follow();
  };
}

// Commands

// keys holds a form's key until it is answered or edited, so that sending it again counts once.
const keys = new WeakMap();
let dialogPane;

async function send(form, submitter, pane) {
  const body = new FormData(form, submitter);
  const sender = submitter ?? form;
  if (keys.get(form)?.sender !== sender) keys.set(form, { sender, key: crypto.randomUUID() });
  body.set("key", keys.get(form).key);
  if (pane) body.set("branch", pane.dataset.branch);
  try {
    const response = await fetch("/act", { method: "POST", body });
    if (response.status === 400) return { reason: await response.text() };
    if (response.status === 401) return { reason: "You are signed out. Open the bot's link in another tab, and send this again." };
    if (!response.ok) return { reason: "That did not work. The bot's log says why." };
    const outcome = await response.json();
    keys.delete(form);
    return outcome;
  } catch {
    return { reason: "The bot did not answer. Is it still running?" };
  }
}

// showAnswer replaces the private answer of pane, or of the start page where pane is null.
function showAnswer(pane, html) {
  const answers = $(".answers", pane ?? document);
  answers.innerHTML = html;
  if (html && !pane) answers.scrollIntoView({ block: "nearest" });
  return answers;
}

function refuse(form, pane, { reason, card }) {
  const beside = $(".reason", form);
  if (card && (!beside || form.matches(".start"))) {
    beside?.replaceChildren();
    showAnswer(pane, card);
  } else if (beside) {
    beside.textContent = reason;
    $("textarea", form)?.focus();
  } else {
    showAnswer(pane, "").append(Object.assign(document.createElement("p"), { className: "answer refused", textContent: reason }));
  }
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  const inDialog = dialog.contains(form);
  const pane = inDialog ? dialogPane : form.closest(".pane");
  const box = pane && form.matches(".composer, .refused *") && $(".composer textarea", pane);
  const typed = box?.value;
  form.ariaBusy = "true";
  const outcome = await send(form, event.submitter, pane);
  if (outcome.open) return location.assign(outcome.open);
  form.ariaBusy = null;
  if (outcome.reason) return refuse(form, pane, outcome);
  if (inDialog) dialog.close();
  if (box && box.value === typed) {
    box.value = "";
    hint(box);
  }
  showAnswer(pane, outcome.card ?? "");
  if (outcome.form) {
    dialogPane = pane;
    dialog.innerHTML = outcome.form;
    dialog.showModal();
    const field = $$("textarea", dialog).at(-1);
    field.focus();
    field.selectionStart = field.value.length;
  } else if (outcome.download) {
    Object.assign(document.createElement("a"), { href: outcome.download, download: "" }).click();
  } else if (pane) {
    readers.get($(".scroll", pane)).following = true;
    follow();
  }
});

// hint lists the commands that the first word is, or could become.
function hint(box) {
  const [, word, more] = box.value.toLowerCase().match(/^\/?([a-z]{2,})(\s|$)/) ?? [];
  const matches = $$("li", $("#commands").content).filter(({ dataset }) => word && (more ? dataset.name === word : dataset.name.startsWith(word)));
  $(".hints", box.closest(".dock")).replaceChildren(...matches.map((li) => li.cloneNode(true)));
}

document.addEventListener("input", ({ target }) => {
  keys.delete(target.form);
  if (target.matches(".composer textarea")) hint(target);
});

// Controls

function toggle(button, state) {
  button[state] = String(button[state] !== "true");
  return button[state];
}

const controls = {
  menu: (button) => toggle(button, "ariaExpanded"),
  charts: (button) => toggle(button, "ariaPressed"),
  pin: (button) => localStorage.setItem("pinned", toggle(button, "ariaPressed")),
  cancel: () => dialog.close(),
  dismiss: (button) => button.closest(".answers").replaceChildren(),
  copy: (button) => navigator.clipboard.writeText(button.value).then(() => (button.textContent = "Copied")),
};

document.addEventListener("click", (event) => {
  // The first click of a double click may already have been answered.
  if (event.detail > 1 && event.target.closest("form button")) return event.preventDefault();
  const button = event.target.closest("[data-do]");
  if (button) controls[button.dataset.do](button);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("textarea, input, select");
  const chord = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (key === "Enter" && target.matches("textarea") && (chord || (!event.shiftKey && target.matches(".composer *")))) {
    event.preventDefault();
    target.form.requestSubmit(chord ? $$("button", target.form).at(-1) : $("button", target.form));
  } else if (key === "/" && !typing && !chord && !dialog.open) {
    event.preventDefault();
    $("textarea", front).focus();
  } else if (key === "Escape" && !dialog.open) {
    const unsent = $$(".composer textarea").some((box) => box.value);
    ($("[data-do=menu][aria-expanded=true]") ?? $("[data-do=dismiss]") ?? (unsent ? null : $(".leave")))?.click();
  }
});

$("[data-do=pin]")?.setAttribute("aria-pressed", localStorage.getItem("pinned") ?? "false");
document.addEventListener("visibilitychange", listen);
// A page that comes back from the history may have been left in the middle of a submit.
addEventListener("pageshow", () => $$("form").forEach((form) => (form.ariaBusy = null)));
follow();
listen();
