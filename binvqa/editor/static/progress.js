// The progress screen.

import { get, inTurn, isBusy } from "./api.js";
import { $, counted, element } from "./page.js";

const REFRESH_MS = 10000;
const OUTCOMES = {
  confirmed: ["Confirmed", "Most voters gave the intended answer."],
  failed: ["Failed", "They did not, or it was a tie."],
  voting: ["Waiting for votes", "Edited, with votes still to come."],
  impossible: ["Not possible", "No edit could turn the answer."],
  todo: ["To do", "The most biased come first."],
};

const number = (value) => value.toLocaleString("en");
const percent = (value) => (value === null ? "–" : `${value.toFixed(1)}%`);
const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

export async function open() {
  const figures = await get("progress");
  renderOutcomes(figures.outcomes);
  renderBalance(figures.splits);
  $("agreement").replaceChildren(
    row("td", [`Votes so far; each new scene should get ${figures.votes_wanted}`, number(figures.votes)]),
    row("td", ["Votes for the intended answer", percent(figures.as_intended)]),
    row("td", ["Two voters on one scene agree", percent(figures.agreement)]),
  );
  $("people").replaceChildren(
    row("th", ["Name", "Scenes", "Votes"]),
    ...figures.people.map((person) => row("td", [person.name, number(person.edits), number(person.votes)])),
  );
}

function renderOutcomes(counts) {
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  $("headline").textContent = `${number(total - counts.todo)} of ${counted(total, "question")} done`;
  const [segments, tiles] = [[], []];
  for (const [outcome, [title, meaning]] of Object.entries(OUTCOMES)) {
    const segment = element("span", { className: outcome, hidden: !counts[outcome] });
    segment.style.flexGrow = counts[outcome];
    segments.push(segment);
    const note = element("span", { className: "quiet" }, meaning);
    tiles.push(element("div", { className: outcome }, element("b", {}, number(counts[outcome])), title, note));
  }
  $("bar").replaceChildren(...segments);
  $("outcomes").replaceChildren(...tiles);
}

function renderBalance(splits) {
  const line = (title, cell) => row("td", [title, ...splits.map(cell)]);
  $("balance").replaceChildren(
    row("th", ["The balanced set, as it would be exported now", ...splits.map((its) => its.split)]),
    line("Questions, original and new", (its) => number(its.rows)),
    line("Answered yes", (its) => percent(its.yes)),
    line("Without a scene that has the opposite answer", (its) => percent(its.without_opposite)),
    row("th", ["All the data, with the new scenes", ...splits.map(() => "")]),
    line("Questions", (its) => number(its.all_rows)),
    line("Answered yes, before and now", (its) => `${percent(its.all_yes_before)} → ${percent(its.all_yes)}`),
  );
}

setInterval(() => $("progress").hidden || document.hidden || isBusy() || inTurn(open), REFRESH_MS);
