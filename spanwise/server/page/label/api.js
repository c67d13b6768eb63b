// The routes of `spanwise label`, and their token, which is new after each restart.
import { HEADERS } from "../diagnostics.js";
import { byId } from "../dom.js";
import { Trouble } from "../server.js";

export let state = null; // The last answer of api/state.

let token = "";
let proven = null; // The last token that was seen to open this page's own file.
const tabs = new BroadcastChannel("token");

export function useToken(address) {
  token = address.trim().replace(/^.*token=/, "").replace(/[^!-~]/g, "?");
  history.replaceState(null, "", `#token=${token}`);
}

// A restarted server's address is mostly opened in a new tab, which lets the old ones go on.
tabs.addEventListener("message", ({ data }) => data.project === state?.project && useToken(data.token));

async function request(route, body, bearer) {
  const headers = { ...HEADERS, Authorization: `Bearer ${bearer}`, "Content-Type": "application/json" };
  let response, answer;
  try {
    response = await fetch(`api/${route}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    answer = await response.json();
  } catch {
    throw Object.assign(new Trouble("serverGone"), { mayPass: true });
  }
  const { ok, status } = response;
  byId("login").hidden = status !== 401;
  if (ok) return answer;
  const trouble = status === 401 ? new Trouble("oldAddress") : new Trouble("told", answer.words ? { words: answer.words } : answer.error);
  throw Object.assign(trouble, { answer, mayPass: ![404, 422].includes(status) });
}

// Also for the routes that answer as api/state does.
export async function loadState(route = "state", body = undefined) {
  const used = token;
  const latest = await (body ? ask(route, body) : request(route, body, used));
  if (state && latest.project !== state.project) throw Object.assign(new Trouble("otherFile"), { mayPass: true });
  if (!body && proven !== used) tabs.postMessage({ token: (proven = used), project: latest.project });
  state = latest;
  dispatchEvent(new Event("state"));
}

export async function ask(route, body) {
  if (proven !== token) await loadState();
  return request(route, body, proven);
}
