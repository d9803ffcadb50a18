"""Runs a trial's probes and gauges."""

import asyncio
import json
import math
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from seatrial.core.concurrency import background
from seatrial.core.errors import SeatrialError
from seatrial.core.events import EventKind
from seatrial.core.methods.calls import CHECKERS
from seatrial.core.plan import SteadyState
from seatrial.kube.client.process import PodProcess
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import request_for
from seatrial.kube.cluster.helpers.helper_pod import SCRIPTS, HelperPod
from seatrial.kube.cluster.helpers.script_pod import run_script
from seatrial.kube.cluster.recorder import JourneyRun, Recorder
from seatrial.kube.probes.choice import Probe
from seatrial.kube.probes.gauges import failing_for, reading
from seatrial.kube.system.fields import Body

BATCH_SECONDS = 0.2
IN_FLIGHT = 1.3
"""A request may take a second, so the samples of the last moments are not all in."""
MOST_ERRORS = 10
"""Distinct errors that one history keeps."""
_UNANSWERED = re.compile("route|unreachable|timeout|silent")
_SAMPLE = re.compile(r"sample (\d+) (\d+) (-?\d+) (?:1|0 (.*))")

# k6 runs until our end of its standard input closes, however that comes about. Its lines are sent on in
# batches, since each write wakes every program between the pod and us.
# Its targets come on standard input, since a command is logged and their headers may be credentials.
# k6 2 refuses --no-summary, and k6 1.2 refuses its successor. The variable is ignored where it is unknown.
_K6 = f"""
read -r TARGETS; export TARGETS
exec 3<&0
(
  GOMAXPROCS=1 GOGC=400 K6_NO_SUMMARY=true k6 run --quiet --no-thresholds --no-usage-report --address= \\
    --log-format=raw --log-output=stdout -e "SECONDS=$1" {SCRIPTS}/load.js </dev/null &
  k6=$!
  (read -r line <&3; kill -9 $k6) >/dev/null 2>&1 &
  wait $k6
) | awk -v n="$2" '{{ b = b $0 "\\n" }}
  NR % n == 0 {{ printf "%s", b; fflush(); b = "" }}
  END {{ printf "%s", b }}'
"""


@asynccontextmanager
async def sampling(
    copy: Copy, prober: HelperPod, states: list[SteadyState], seconds: float, recorder: Recorder
) -> AsyncIterator[None]:
    """Samples the steady states for at most `seconds`."""
    channel = await prober.channel()
    offsets = {state.name: channel.clock_offset for state in states}
    errors: set[tuple[str, str]] = set()
    verified = {state.name for state in states if Probe.model_validate(state.probe).verifies}

    def keep(name: str, sent: float, took: float, error: str | None) -> None:
        recorder.sample(name, recorder.at(sent + offsets[name]), error is None, took)
        if error and _UNANSWERED.search(error):
            recorder.unanswered.add(name)
        if error and (name, error) not in errors and len(errors) < MOST_ERRORS:
            errors.add((name, error))
            recorder.note(EventKind.REQUEST_FAILED, name, error)

    def keep_answer(name: str, answer: Body) -> None:
        keep(name, answer["sent"], answer["took"], None if answer["result"] == "ok" else answer["result"])
        if name in verified:
            recorder.runs[name].append(
                JourneyRun(recorder.at(answer["sent"] + offsets[name]), answer["outcome"], answer["run"])
            )

    def spoil(pod: HelperPod, state: SteadyState) -> None:
        if state.name in recorder.unanswered:
            copy.script_runner.spoil(pod, [str(state.probe["target"])])

    async def read_samples(process: PodProcess, names: list[str]) -> None:
        async for line in process.lines():
            if (match := _SAMPLE.fullmatch(line)) and int(match[1]) < len(names):
                keep(names[int(match[1])], int(match[2]) / 1000, int(match[3]) / 1000, match[4])
            elif line != "Request Failed" and not any(name in recorder.history.samples for name in names):
                recorder.note(EventKind.PROBE_SAID, text=line[:300])
        recorder.problem(f"the probe of {names[0]} ended {' '.join(process.complaints)}".strip())

    async with AsyncExitStack() as stack:
        http: dict[tuple[bool, str], dict[str, Body]] = {}
        for state in states:
            probe = Probe.model_validate(state.probe)
            if probe.is_gauge:
                await stack.enter_async_context(background(_gauge(copy, state, probe, recorder)))
            elif probe.target not in copy.hosts:
                raise SeatrialError(f"the probe of {state.name} cannot run: the system has no {probe.target}")
            elif probe.script:
                pod = await stack.enter_async_context(copy.script_runner.lease([probe.target]))
                offsets[state.name] = (await pod.channel()).clock_offset
                stack.callback(spoil, pod, state)
                script = await run_script(pod, copy.isolation, state, seconds)
                stack.push_async_callback(script.close)
                await stack.enter_async_context(background(read_samples(script, [state.name])))
            elif not probe.type.startswith("http"):
                request = request_for(probe, copy.hosts[probe.target]) | {
                    "rate": state.rate,
                    "seconds": seconds,
                }
                await stack.enter_async_context(channel.load(request, partial(keep_answer, state.name)))
            else:
                target = _for_k6(request_for(probe, copy.hosts[probe.target])) | {"rate": state.rate}
                # One k6 has one policy on connections, and one address for a name.
                http.setdefault((bool(probe.keep_alive), str(target["hosts"])), {})[state.name] = target
        for targets in http.values():
            batch = max(1, int(BATCH_SECONDS * sum(target["rate"] for target in targets.values())))
            k6 = await prober.run("k6", "sh", "-c", _K6, "sh", str(math.ceil(seconds)), str(batch))
            stack.push_async_callback(k6.close)
            await k6.send(json.dumps(list(targets.values())))
            await stack.enter_async_context(background(read_samples(k6, list(targets))))
        yield


def _for_k6(request: Body) -> Body:
    """k6 takes the name that TLS asks for from the URL."""
    host, hosts = f"[{request['host']}]" if ":" in request["host"] else request["host"], {}
    named = next((value for name, value in request["headers"].items() if name.lower() == "host"), None)
    if named and request["type"] == "https" and not request["host"].endswith(".svc"):
        host = named.partition(":")[0]
        hosts[host] = request["host"]
    return request | {"url": f"{request['type']}://{host}:{request['port']}{request['path']}", "hosts": hosts}


async def _gauge(copy: Copy, state: SteadyState, probe: Probe, recorder: Recorder) -> None:
    workload = copy.system.find(probe.target)
    due, was_over = recorder.now(), False
    while True:
        if probe.type == "ready":
            value: float = sum(pod.ready for pod in copy.pods.of(workload.subject)) if workload else 0
        elif probe.type == "failing-for":
            value = failing_for(recorder.history)
        elif probe.type in CHECKERS:
            value = CHECKERS[probe.type].read(recorder.history).value if recorder.history.landed else 0
        else:
            value = reading(probe.type, recorder.history.events, recorder.now())
        if state.at_most is not None and value > state.at_most and not was_over:
            was_over = True
            recorder.note(EventKind.OVER_LIMIT, state.name, probe.type)
        recorder.sample(state.name, recorder.now(), True, value)
        due += 1 / state.rate
        await asyncio.sleep(due - recorder.now())
