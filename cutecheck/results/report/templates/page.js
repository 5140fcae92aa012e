// The list of tests. Only a page of rows is in the document at a time, which keeps a large run quick.
"use strict";
const PAGE = 100;
const FIELDS = ["id", "outcome", "depth", "reason", "bug", "details", "release", "instruction", "subject", "cause"];
const { texts, rows, words } = JSON.parse(document.getElementById("data").textContent);
const [section, form, list, more, status] = ["tests", "filter", "list", "more", "matches"].map((id) => document.getElementById(id));
const menus = [...form.querySelectorAll("select")];
const cause = form.elements.cause;
const tests = rows.map(([seconds, ...indices]) => {
  const test = { seconds };
  FIELDS.forEach((field, at) => (test[field] = texts[indices[at]]));
  test.searched = `${test.id} ${test.reason} ${test.bug} ${test.instruction}`.toLowerCase();
  return test;
});
let matches = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function row(test) {
  const name = element("span", "name", element("code", "", test.id), element("span", "muted", test.reason));
  const cells = [
    element("span", `${test.outcome} mark`, words[test.outcome]),
    name,
    element("span", "muted whole", [test.release, test.depth, `${test.seconds.toFixed(2)} s`].filter(Boolean).join(" · ")),
  ];
  if (!test.details) return element("div", "row", ...cells);
  const details = element("details", "", element("summary", "row", ...cells));
  // This is the template's own markup, in which every text has been escaped.
  details.addEventListener("toggle", () => details.insertAdjacentHTML("beforeend", test.details), { once: true });
  return details;
}

function showMore() {
  const shown = list.childElementCount;
  list.append(...matches.slice(shown, shown + PAGE).map(row));
  more.hidden = list.childElementCount >= matches.length;
  return list.children[shown];
}

function applyFilter() {
  const wanted = form.elements.q.value.toLowerCase().split(/\s+/);
  const chosen = menus.filter((menu) => menu.value).map((menu) => [menu.name, menu.value]);
  if (cause.checked) chosen.push(["cause", cause.value]);
  matches = tests.filter(
    (test) => chosen.every(([field, value]) => test[field] === value) && wanted.every((word) => test.searched.includes(word)),
  );
  status.textContent = `${matches.length.toLocaleString("en")} of ${tests.length.toLocaleString("en")}`;
  list.replaceChildren();
  showMore();
}

// A filter is also an address, such as #outcome=failed&q=wgmma: the grid links to it, and it can be sent on.
function followAddress() {
  if (!location.hash.includes("=")) return;
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const control of form.elements) control.value = asked.get(control.name) ?? "";
  cause.checked = asked.has("cause");
  cause.parentElement.hidden = !cause.checked;
  applyFilter();
  section.scrollIntoView();
  section.focus({ preventScroll: true }); // or the next Tab would go back to the link
}

for (const menu of menus) {
  const values = [...new Set(tests.map((test) => test[menu.name]))].sort(new Intl.Collator("en", { numeric: true }).compare);
  for (const value of values) menu.add(new Option(menu.name === "outcome" ? words[value] : value, value));
}
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  // Causes are numbered within one outcome.
  if (event.target.name === "outcome") [cause.checked, cause.parentElement.hidden] = [false, true];
  applyFilter();
});
form.addEventListener("change", () => history.replaceState(null, "", `#${new URLSearchParams(new FormData(form))}`));
more.addEventListener("click", () => {
  const first = showMore(); // the button may be gone now, and the focus with it
  const stop = first.querySelector("summary") ?? Object.assign(first, { tabIndex: -1 });
  stop.focus();
});
addEventListener("hashchange", followAddress);
// A link to the address that is already there changes nothing, so no event tells of it.
addEventListener("click", (event) => event.target.href === location.href && followAddress());
addEventListener("click", ({ target }) => {
  if (!target.matches(".copy")) return;
  getSelection().selectAllChildren(target.previousElementSibling); // which is all that a page with no clipboard can do
  navigator.clipboard?.writeText(target.previousElementSibling.textContent).then(() => (target.textContent = "Copied"));
});
applyFilter();
followAddress();
