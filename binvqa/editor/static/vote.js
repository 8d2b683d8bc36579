// The vote screen.

import { inTurn, post } from "./api.js";
import { $, all, counted, once } from "./page.js";

let task = null;
let streak = 0;

export async function open() {
  streak = 0;
  await next();
}

async function next() {
  const ballot = await post("vote/next");
  task = ballot.task;
  $("ballot").hidden = task === null;
  $("no-ballot").hidden = task !== null;
  if (task === null) return;
  $("vote-question").textContent = ballot.question;
  $("vote-picture").innerHTML = ballot.picture;
  $("vote-notice").textContent = ballot.notice;
  $("vote-count").textContent = streak ? `You have given ${counted(streak, "vote")} in a row.` : "";
}

/** A vote is for the scene that was on the screen when it was given, and for no later one. */
function cast(vote) {
  const seen = task;
  inTurn(async () => {
    if (seen === null || seen !== task) return;
    await post("vote/cast", { task, vote });
    if (vote !== "skip") streak += 1;
    await next();
  });
}

export function press(event) {
  const button = all("[data-vote]").find((its) => its.dataset.key === event.key.toLowerCase());
  if (!button || event.ctrlKey || event.metaKey) return false;
  if (!event.repeat) cast(button.dataset.vote);
  return true;
}

for (const button of all("[data-vote]")) button.onclick = once(() => cast(button.dataset.vote));
