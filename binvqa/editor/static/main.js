// Who is here, which screen they see, and which screen gets their keys.

import { get, inTurn, session } from "./api.js";
import * as edit from "./edit.js";
import { $, all, hideToast } from "./page.js";
import * as progress from "./progress.js";
import * as vote from "./vote.js";

const screens = { edit, vote, progress };
let shown = "welcome";

async function open() {
  const wanted = Object.keys(screens).find((name) => location.hash === `#${name}`) ?? "edit";
  const setup = await get("setup");
  $("generated").hidden = !setup.generated;
  $("suggest").hidden = !setup.suggests;
  shown = session.name || wanted === "progress" ? wanted : "welcome";
  $("person").textContent = session.name;
  $("person").hidden = !session.name;
  for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${wanted}` ? "page" : null;
  await screens[shown]?.open();
  for (const section of all("main > section")) section.hidden = section.id !== shown;
  $({ welcome: "name", edit: "stage" }[shown])?.focus({ preventScroll: true });
}

function rename(name) {
  inTurn(async () => {
    hideToast();
    session.name = name;
    await open();
    for (const storage of [sessionStorage, localStorage]) storage.setItem("name", name);
  });
}

$("join").onsubmit = (event) => {
  event.preventDefault();
  rename($("name").value.trim());
};
$("person").onclick = () => {
  $("name").value = "";
  rename("");
};
$("help").onclick = () => $("manual").showModal();

addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || $("manual").open || event.altKey) return;
  if (event.key === "?") $("manual").showModal();
  else if (screens[shown]?.press?.(event)) event.preventDefault();
});
addEventListener("hashchange", () => {
  hideToast();
  inTurn(open);
});

session.reopen = open;
inTurn(open);
