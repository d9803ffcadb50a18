"""How often live experiments are judged wrongly, in simulation: `python -m benchmarks.live.statistics`.

The judge is the product's own, asked after every block. There are no guardrails, so that only the comparison
is measured.
"""

import argparse
import math
from collections import Counter
from random import Random
from statistics import fmean, median

from seatrial.core.history import Block, History
from seatrial.core.judge import is_settled, judge
from seatrial.core.plan import Blocks, Fault, Plan, Scenario, SteadyState, Tolerance

ERRORS, LATENCY = 0.01, 0.10
"""The tolerances: a point of the error rate, and a tenth of the mean latency."""
PLAN = Plan(
    blocks=Blocks(seconds=90, settle=15),
    steady_states=(
        SteadyState(name="errors", probe={}, rate=1, tolerance=Tolerance(worse="higher", amount=ERRORS)),
        SteadyState(
            name="latency",
            probe={},
            rate=1,
            tolerance=Tolerance(worse="higher", amount=LATENCY, relative=True),
        ),
    ),
    scenarios=(
        Scenario(
            name="trial",
            fault=Fault(kind="any", target="any"),
            occasion="sudden",
            steady_states=("errors", "latency"),
            deadline=3600,
        ),
    ),
)
CASES = {
    "no effect": (0, 0),
    "half of each tolerance": (ERRORS / 2, LATENCY / 2),
    "exactly both tolerances": (ERRORS, LATENCY),
    "errors +2 points": (0.02, 0),
    "errors +3 points": (0.03, 0),
    "errors +5 points": (0.05, 0),
    "latency +15%": (0, 0.15),
    "latency +20%": (0, 0.20),
    "latency +30%": (0, 0.30),
}


class Pod:
    """It has its own share of traffic, its own error rate and its own speed, and they wander."""

    def __init__(self, random):
        self._random, self._mood = random, 0.0
        self._weight, self._errors = random.uniform(0.8, 1.25), 2 ** random.uniform(-1, 1)
        self._slowness = random.uniform(0.75, 1.33)

    def serve(self, traffic, errors, latency, harm):
        random = self._random
        self._mood = 0.8 * self._mood + random.gauss(0, 0.02)
        count = max(round(random.gauss(mean := traffic * self._weight, math.sqrt(mean))), 1)
        chance = errors * self._errors + harm[0]
        failed = sum(random.random() < chance for _ in range(count))
        # Each request's time varies by as much as its mean, and now and then a pod has a bad minute.
        spread = math.exp(random.gauss(self._mood, 1 / math.sqrt(count))) * (
            1.5 if random.random() < 0.02 else 1
        )
        return count, failed / count, latency * self._slowness * spread * (1 + harm[1])


def simulate(seed, harm, traffic=1000):
    random, history = Random(seed), History(scenario="trial", landed=True)
    pods, phase, walk = (Pod(random), Pod(random)), random.uniform(0, 2 * math.pi), 0.0
    for number in range(PLAN.blocks.most + 1):
        walk = 0.9 * walk + random.gauss(0, 0.08)
        load = math.exp(0.5 * math.sin(phase + number / 6) + walk)
        # Both groups suffer an incident elsewhere.
        errors = 0.003 * load * (10 if random.random() < 0.03 else 1)
        faulted = random.randrange(2) if number else None
        served = (
            pod.serve(traffic * load, errors, 0.1 * math.sqrt(load), harm if group == faulted else (0, 0))
            for group, pod in enumerate(pods)
        )
        requests, failed, slow = zip(*served, strict=True)
        readings = {"errors": failed, "latency": slow}
        block = Block(
            start=number, end=number + 1, faulted=faulted, felt=True, requests=requests, readings=readings
        )
        history.blocks.append(block)
        if is_settled(history, PLAN):
            break
    return judge(history, PLAN)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--requests", type=int, default=1000, help="for each group in a block, on average")
    given = parser.parse_args()
    print("| True effect | Broken | Held | Inconclusive | Median blocks | Both intervals cover it |")
    for name, harm in CASES.items():
        judged = [simulate(f"{name} {seed}", harm, given.requests) for seed in range(given.runs)]
        counts = Counter(one.verdict for one in judged)
        shares = " | ".join(f"{counts[v] / given.runs:.2%}" for v in ("broken", "held", "inconclusive"))
        effects = [list(one.effects.values()) for one in judged if one.effects]
        covered = fmean(all(map(_covers, both, harm)) for both in effects)
        print(f"| {name} | {shares} | {median(e[0].blocks for e in effects):g} | {covered:.1%} |", flush=True)


def _covers(effect, truth):
    return (effect.low is None or effect.low <= truth) and (effect.high is None or truth <= effect.high)


if __name__ == "__main__":
    main()
