// Open-loop HTTP load. Prints one line a request: "sample <index> <sent, ms> <took, ms> <ok> <why not>".
import http from "k6/http";

const targets = JSON.parse(__ENV.TARGETS);

export const options = {
  noConnectionReuse: true,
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
  const { status, error, error_code } = http.get(target.url, { timeout: "1s" });
  const answered = status >= 200 && (error_code === 0 || error_code === 1000 + status);
  const outcome = answered && status < target.below ? "1" : `0 ${error || `HTTP ${status}`}`;
  console.log(`sample ${__ENV.INDEX} ${sent} ${Date.now() - sent} ${outcome}`);
}
