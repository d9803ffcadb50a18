// Open-loop HTTP load. Prints one line a request: "sample <index> <sent, ms> <took, ms> <ok> <why not>".
import http from "k6/http";

const targets = JSON.parse(__ENV.TARGETS);

export const options = {
  noConnectionReuse: !targets[0].keep_alive,
  hosts: Object.assign({}, ...targets.map((target) => target.hosts)),
  discardResponseBodies: true,
  insecureSkipTLSVerify: true,
  maxRedirects: 0,
  dns: { ttl: "0", select: "random" },
  systemTags: [],
  scenarios: Object.fromEntries(
    targets.map((target, index) => [
      `target${index}`,
      {
        executor: "constant-arrival-rate",
        rate: Math.round(target.rate * 100),
        timeUnit: "100s",
        duration: `${__ENV.SECONDS}s`,
        // Enough to keep the rate while every request waits out its timeout.
        preAllocatedVUs: Math.ceil(target.rate * 1.2) + 2,
        env: { INDEX: String(index) },
      },
    ]),
  ),
};

export default function () {
  const target = targets[__ENV.INDEX];
  const sent = Date.now();
  const options = { timeout: "1s", headers: target.headers, responseType: target.contains ? "text" : "none" };
  const { status, error, error_code, body } = http.request(target.method || "GET", target.url, target.body, options);
  const answered = status >= 200 && (error_code === 0 || error_code === 1000 + status);
  const fits = !target.contains || (body || "").includes(target.contains);
  const succeeded = answered && status < target.below;
  const outcome = succeeded ? (fits ? "1" : "0 other content") : `0 ${error || `HTTP ${status}`}`;
  console.log(`sample ${__ENV.INDEX} ${sent} ${Date.now() - sent} ${outcome}`);
}
