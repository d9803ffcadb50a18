"""Network faults, from inside a pod's network namespace.

Rules outlive the container that made them. So each acts only while a set has members, and the members expire.
"""

import asyncio
import json
import secrets
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from seatrial.kube.cluster.injectors.scripts.relay import MARK, Relay
from seatrial.kube.probes.scripts.commands import Jobs, Order, reply, serve

TABLE = f"inet seatrial_{secrets.token_hex(4)}"
LEASE = 9.0
BY_RULES = ("network-loss", "network-partition", "lost-reply", "connection-reset", "dns-failure", "zone-loss")
"""The others need a relay, except a delay where the kernel has netem."""
RESOLV_CONF = Path("/etc/resolv.conf")
DATA = "tcp flags & psh == psh"
"""Matches the last packet of each write, and no handshake or bare acknowledgement."""
NO_RESET = "tcp flags & rst == 0"
PORTS_IN, PORTS_OUT = "tcp sport . tcp dport", "tcp dport . tcp sport"
"""They name the same connection, in a packet from the dependency and in one to it."""
FAMILIES = {"ip": ("ipv4_addr", "127.0.0.1"), "ip6": ("ipv6_addr", "::1")}


def run(command: str, given: str = "") -> str:
    done = subprocess.run(command.split(), input=given, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"{command.split()[0]}: {done.stderr.strip()[:200]}")
    return done.stdout


def fill(name: str, members: list[str]) -> str:
    added = f"add element {TABLE} {name} {{ {', '.join(members)} }}\n" if members else ""
    return f"flush set {TABLE} {name}\n{added}"


def gate(name: str, seconds: float) -> None:
    members = [f"{family} timeout {seconds * 1000:.0f}ms" for family in ("ipv4", "ipv6")]
    run("nft -f -", fill(name, members if seconds > 0.01 else []))


def open_to(addresses: list[str]) -> set[str]:
    """The pod's own ends of its open connections to these addresses."""
    with suppress(OSError):
        tables = (run(f"ss -H -n -t state established dst [{address}]") for address in addresses)
        return {line.split()[2] for table in tables for line in table.splitlines()}
    return set()


def family_of(address: str) -> str:
    return "ip6" if ":" in address else "ip"


def resolves(name: str) -> bool:
    try:
        return bool(socket.getaddrinfo(name, 443))
    except OSError:
        return False


def resolvable_name() -> str:
    """The API server's full name. musl does not apply the search domains to a name with `ndots` dots."""
    lines = (line.split() for line in RESOLV_CONF.read_text().splitlines())
    domains = [domain.rstrip(".") for words in lines if words[:1] == ["search"] for domain in words[1:]]
    names = [f"kubernetes.default.{domain}." for domain in domains if domain.startswith("svc.")]
    names += [f"kubernetes.default.svc.{domain}." for domain in domains]
    for name in (*names, "kubernetes.default.svc"):
        if resolves(name):
            return name
    raise OSError("names do not resolve in this pod even before the fault")


class NetHelper:
    def __init__(self) -> None:
        self._fault: Order = {}
        self._relay: Relay | None = None
        self._device = ""
        self._name = ""
        self._left = 0
        self.jobs: Jobs = {"arm": self.arm, "aim": self.aim, "start": self.start, "felt": self.felt}
        self.jobs |= {"lag": self.lag, "left": self.left}

    async def arm(self, order: Order) -> None:
        """Puts all in place but the harm, so that the control runs over the same path as the trial."""
        self._fault, kind, addresses = order, order["kind"], order["addresses"]
        if kind == "dns-failure":
            self._name = await asyncio.to_thread(resolvable_name)
        with ExitStack() as undo:
            ports = {}
            if kind not in (*BY_RULES, "watch") and not (kind == "network-delay" and self._queue(undo)):
                self._relay = Relay(order)
                self.jobs |= self._relay.jobs
                undo.callback(asyncio.create_task(self._relay.watch_itself()).cancel)
                for family in set(map(family_of, addresses)):
                    server = await asyncio.start_server(
                        self._relay.carry, FAMILIES[family][1], backlog=1024, port=0
                    )
                    ports[family] = server.sockets[0].getsockname()[1]
            run("nft -f -", self._table(ports))
            undo.callback(run, f"nft delete table {TABLE}")
            await self.aim(order)
            earlier = open_to(addresses) if ports else set()
            gate("armed", LEASE)
            # A redirect misses what is already open. What ss cannot end, a rule resets at its next use.
            for address in addresses if ports else ():
                with suppress(OSError):
                    run(f"ss -K -t dst [{address}]")
            self._left = len(earlier & open_to(addresses)) if earlier else 0
            reply(order, result="a relay" if ports else "netem" if self._device else "nftables")
            while True:
                await asyncio.sleep(LEASE / 3)
                await asyncio.to_thread(gate, "armed", LEASE)

    async def aim(self, order: Order) -> str:
        """The dependency's pods come and go."""
        changes = (fill(f"to_{f}", [a for a in order["addresses"] if family_of(a) == f]) for f in FAMILIES)
        await asyncio.to_thread(run, "nft -f -", "".join(changes))
        return "ok"

    async def start(self, order: Order) -> str:
        """For so many seconds; with none, it ends. A relay has its own."""
        gate("live", order["seconds"])
        return "ok"

    async def left(self, order: Order) -> int:
        """The connections from before the relay that could not be ended."""
        return self._left

    async def lag(self, order: Order) -> float:
        return self._relay.lag if self._relay else 0

    async def felt(self, order: Order) -> int:
        if self._relay:
            return self._relay.felt
        if self._fault["kind"] == "dns-failure":
            return int(not await asyncio.to_thread(resolves, self._name))
        if self._device:
            queues = json.loads(run(f"tc -s -j qdisc show dev {self._device}"))
            return sum(queue["packets"] + queue["qlen"] for queue in queues if queue.get("parent") == "1:1")
        counters = json.loads(run(f"nft -j list counter {TABLE} felt"))["nftables"]
        return int(counters[-1]["counter"]["packets"])

    def _queue(self, undo: ExitStack) -> bool:
        """Whether the kernel has netem. Only packets that a rule puts in its class go through it."""
        with suppress(OSError), ExitStack() as attempt:
            device = json.loads(run(f"ip -j route get {self._fault['addresses'][0]}"))[0]["dev"]
            run(f"tc qdisc add dev {device} root handle 1: htb")
            attempt.callback(run, f"tc qdisc del dev {device} root")
            run(f"tc class add dev {device} parent 1: classid 1:1 htb rate 10gbit quantum 60000")
            delay = self._fault["delay"] * 1000
            run(f"tc qdisc add dev {device} parent 1:1 netem delay {delay:.0f}ms limit 100000")
            undo.push(attempt.pop_all())
            self._device = device
        return bool(self._device)

    def _table(self, ports: dict[str, int]) -> str:
        parts = ["counter felt { }"]
        parts += [f"set {name} {{ type nf_proto; flags timeout; }}" for name in ("armed", "live")]
        parts += [f"set to_{family} {{ type {kind}; }}" for family, (kind, _) in FAMILIES.items()]
        parts += [f"chain {hook} {{ type filter hook {hook} priority -10; }}" for hook in ("input", "output")]
        if self._fault["kind"] in ("lost-reply", "connection-reset"):
            parts += ["set chosen { type inet_service . inet_service; flags dynamic; size 65535; }"]
        # Ahead of a mesh's own redirect, at -100.
        parts += ["chain divert { type nat hook output priority -110; }"] if ports else []
        rules = (f"add rule {TABLE} {chain} {rule}" for chain, rule in self._rules(ports))
        return "\n".join([f"table {TABLE} {{", *parts, "}", *rules, ""])

    @property
    def _chance(self) -> str:
        return f"numgen random mod 10000 <= {self._fault['percent'] * 100 - 1:.0f}"

    def _rules(self, ports: dict[str, int]) -> Iterator[tuple[str, str]]:
        kind, live, felt = self._fault["kind"], "meta nfproto @live", "counter name felt"
        if kind == "zone-loss":
            yield "input", f"{live} iifname != lo {felt} drop"
            yield "output", f"{live} oifname != lo drop"
        elif kind == "dns-failure":
            yield "output", f"{live} meta l4proto {{ tcp, udp }} th dport 53 reject"
        for family in FAMILIES:
            there, back = f"{family} daddr @to_{family}", f"{family} saddr @to_{family}"
            if family in ports:
                # A mesh's proxy carries on what the relay has carried already.
                spared = "".join(f" meta skuid != {user}" for user in self._fault["proxies"])
                theirs = f"meta nfproto @armed {there} meta l4proto tcp meta mark != {MARK}{spared}"
                yield "divert", f"{theirs} redirect to :{ports[family]}"
                yield "output", f"{theirs} ct direction original reject with tcp reset"
            elif self._device:
                yield "output", f"{live} {there} meta priority set 1:1"
            elif kind == "network-partition":
                yield "output", f"{live} {there} {felt} drop"
                yield "input", f"{live} {back} drop"
            elif kind == "network-loss":
                yield "input", f"{live} {back} {self._chance} {felt} drop"
            elif kind == "lost-reply":
                # The whole connection goes silent, or TCP would send the reply again.
                choose = f"{DATA} {self._chance} add @chosen {{ {PORTS_IN} }}"
                yield "input", f"{live} {back} {PORTS_IN} @chosen drop"
                yield "input", f"{live} {back} {choose} {felt} drop"
            elif kind == "connection-reset":
                # A request goes through, and nothing comes back. So TCP sends it again, which is answered
                # with a reset. The server gets its own reset when it replies.
                sent = f"{live} {there} {PORTS_OUT} @chosen {NO_RESET}"
                received = f"{live} {back} {PORTS_IN} @chosen {NO_RESET}"
                yield "output", f"{sent} {felt} reject with tcp reset"
                yield "output", f"{live} {there} {DATA} {self._chance} add @chosen {{ {PORTS_OUT} }}"
                yield "input", f"{received} {DATA} reject with tcp reset"
                yield "input", f"{received} drop"
            elif kind == "watch":
                yield "output", f"{live} {there} {felt}"


if __name__ == "__main__":
    asyncio.run(serve(NetHelper().jobs))
