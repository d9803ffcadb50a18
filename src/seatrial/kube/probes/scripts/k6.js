// Stands in for the modules k6 and k6/http in a journey: it has a second in all, and a failed check fails it.
import * as k6 from "k6";
import real from "k6/http";

let deadline = 0;
let complaint = "";

export async function run(journey) {
  deadline = Date.now() + 1000;
  complaint = "";
  try {
    if ((await journey()) === false) complaint ||= "it returned false";
  } catch (error) {
    complaint ||= `${error}`;
  }
  return complaint.replace(/\s+/g, " ").slice(0, 200);
}

export const fail = k6.fail;
export const group = k6.group;
export function sleep() {}

export function check(value, checks, tags) {
  for (const [name, one] of Object.entries(checks)) {
    if (!k6.check(value, { [name]: one }, tags)) complaint ||= `check failed: ${name}`;
  }
  return !complaint;
}

export function request(method, url, body, params) {
  const timeout = `${Math.max(1, deadline - Date.now())}ms`;
  const response = real.request(method, url, body, Object.assign({}, params, { timeout }));
  if (response.status === 0) complaint ||= response.error;
  return response;
}

const withBody = (method) => (url, body, params) => request(method, url, body, params);
export const get = (url, params) => request("GET", url, null, params);
export const head = (url, params) => request("HEAD", url, null, params);
export const [post, put, patch, del] = ["POST", "PUT", "PATCH", "DELETE"].map(withBody);

export default Object.assign({}, real, { request, get, head, post, put, patch, del, check, fail, group, sleep });
