"""A rate with its exact 95% interval (Clopper and Pearson), which holds even for a count of 0."""

import math

TAIL = 0.025


def interval(count: int, tries: int) -> tuple[float, float]:
    return 1 - _highest_rate(tries - count, tries), _highest_rate(count, tries)


def described(count: int, tries: int, noun: str) -> str:
    low, high = interval(count, tries)
    things = noun if tries == 1 else f"{noun}s"
    return f"{count} of {tries} {things} (95% interval {math.floor(100 * low)}% to {math.ceil(100 * high)}%)"


def _highest_rate(count: int, tries: int) -> float:
    if count >= tries:
        return 1.0
    ways = [
        math.lgamma(tries + 1) - math.lgamma(n + 1) - math.lgamma(tries - n + 1) for n in range(count + 1)
    ]
    low, high = 0.0, 1.0
    for _ in range(30):
        rate = (low + high) / 2
        logs = (log + n * math.log(rate) + (tries - n) * math.log(1 - rate) for n, log in enumerate(ways))
        low, high = (rate, high) if sum(map(math.exp, logs)) > TAIL else (low, rate)
    return high
