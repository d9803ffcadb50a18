"""Journeys from the routes in the manifests: one GET for each path."""

from urllib.parse import quote

from seatrial.kube.drafts.draft import Drafts
from seatrial.kube.drafts.targets import Targets, is_health_check

MOST_JOURNEYS = 12


def draft_from_routes(targets: Targets, found: Drafts) -> None:
    seen = set()
    for route in targets.routes:
        label = f"{route.manifest.kind}/{route.manifest.name} {route.path}"
        service = targets.service_of(route)
        target = targets.behind(route, "" if "*" in route.host else route.host)
        if not service or not target:
            found.leave_out(label, "no workload here is behind its Service")
            continue
        # A pattern such as /api/(.+) does not take its own beginning.
        path = route.forwarded(route.plain_path) or route.plain_path
        path = quote("/" + path.removeprefix("/"), safe="/%:@,;=", errors="replace")
        key = (target.service, target.port, path)
        if key in seen or targets.chosen not in (None, target.service):
            continue
        seen.add(key)
        if is_health_check(path):
            found.leave_out(label, "health checks")
        elif target.protocol.startswith("grpc"):
            found.leave_out(label, "gRPC")
        elif len(found.drafts) >= MOST_JOURNEYS:
            found.leave_out(label, f"over the limit of {MOST_JOURNEYS} journeys")
        else:
            # A route says where requests go, and not that any is answered: /api is usually a 404.
            # Only the pod's own probe shows that. Without one, there are several candidates.
            probe, *others = targets.probes(service, target.port)
            is_answered = not others and probe.path == path
            doubts = [] if is_answered else [f"{label} is routed, but may have no page; put in a real path"]
            name = target.service + ("-home" if path == "/" else path)
            found.add(name, target.journey([{"path": path}]), doubts + target.doubts)
