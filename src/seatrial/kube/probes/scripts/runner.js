// Runs journey.js at a steady rate. The steady state has broken if too many journeys fail.
//
//     k6 run -e DURATION=60 -e OCCASION=planned main.js
//
// OCCASION is sudden, the default, or planned. k6 cannot time an outage, so only lost seconds are limited.
import { Counter, Rate } from "k6/metrics";
import journey from "./journey.js";
import { run } from "./k6.js";

const settings = {};
const budget = settings[__ENV.OCCASION || "sudden"];
const allowed = Math.max(budget.min_requests, Math.floor((budget.lost_seconds ?? 1e9) * settings.rate));
const failed = new Counter("failed_journeys");
const passed = new Rate("passed_journeys");

export const options = {
  noConnectionReuse: true,
  insecureSkipTLSVerify: true,
  systemTags: [],
  thresholds: { failed_journeys: [`count<=${allowed}`], passed_journeys: ["rate>0"] },
  scenarios: {
    journeys: {
      executor: "constant-arrival-rate",
      rate: Math.round(settings.rate * 100),
      timeUnit: "100s",
      duration: `${__ENV.DURATION || 30}s`,
      preAllocatedVUs: Math.ceil(settings.rate * 1.2) + 2,
    },
  },
};

export default async function () {
  const sent = Date.now();
  const why = await run(journey);
  failed.add(why ? 1 : 0);
  passed.add(!why);
  if (__ENV.SAMPLES) console.log(`sample 0 ${sent} ${Date.now() - sent} ${why ? `0 ${why}` : "1"}`);
}
