// Talking to the server. It holds all state, so after any trouble the page just asks it again.

import { $, toast } from "./page.js";

const RETRY_MS = 1000;
const CONFLICT = 409;

// A tab keeps its own name, and a new tab starts with the latest.
export const session = { name: sessionStorage.getItem("name") ?? localStorage.getItem("name") ?? "", reopen: null };

async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    throw Object.assign(new Error("The server does not answer."), { offline: true });
  }
  const body = await response.json().catch(() => ({ error: `The server failed with status ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
  return body;
}

export const get = (path) => request(path);

export function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify({ name: session.name, ...body }) });
}

let queue = Promise.resolve();
let waiting = 0;
let troubles = 0;

export const isBusy = () => waiting > 0;

/** Runs work in the order in which it was asked for. What was asked for on a page that proved stale is dropped. */
export function inTurn(work) {
  const asked = troubles;
  count(1);
  queue = queue
    .then(() => asked === troubles && work())
    .catch(recover)
    .finally(() => count(-1));
}

function count(change) {
  waiting += change;
  document.body.setAttribute("aria-busy", isBusy());
}

async function recover(error) {
  if (error.offline) await untilServerAnswers();
  else toast(error.message, { problem: true });
  if (error.offline || error.status === CONFLICT) {
    await session.reopen().catch(recover);
    troubles += 1;
  }
}

async function untilServerAnswers() {
  $("offline").hidden = false;
  while (await get("setup").then(() => false, (error) => error.offline)) {
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  $("offline").hidden = true;
}
