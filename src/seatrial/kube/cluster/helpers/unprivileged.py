"""Runs one of our programs in a pod of the copy, in a way that a `restricted` namespace admits."""

from contextlib import AbstractAsyncContextManager

from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.cluster.helpers.ephemeral import beside, rights, unprivileged_user


def beside_workload(
    copy: Copy, subject: str, pod: WatchedPod, program: str
) -> AbstractAsyncContextManager[HelperChannel]:
    unprivileged = rights(unprivileged_user(pod, copy.workloads[subject].main["name"]))
    return beside(copy.api, copy.pods, pod, program, image=copy.images.python, securityContext=unprivileged)
