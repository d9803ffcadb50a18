"""`seatrial survey`."""

from seatrial.cli import options as o


def survey(source: o.Source, as_json: o.Json = False) -> None:
    """Show what was read and what is suspected. Needs no cluster, and tries nothing."""
    from seatrial.cli import output
    from seatrial.cli.config import load_config
    from seatrial.kube import survey as kube
    from seatrial.kube.manifests.read import read_tree
    from seatrial.kube.probes.choice import check_settings
    from seatrial.kube.system import System
    from seatrial.report.terminal import show_survey

    system = System(read_tree(source))
    check_settings(system, load_config(source, {}))
    found = kube.survey(system)
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
    else:
        show_survey(output.console(), found)
