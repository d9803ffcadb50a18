"""`seatrial survey`."""

from seatrial.cli import options as o


def survey(source: o.Source, as_json: o.Json = False) -> None:
    """Show what was read and what is suspected. Needs no cluster, and tries nothing."""
    from seatrial.cli import output
    from seatrial.cli.config import load_config
    from seatrial.kube import survey as kube
    from seatrial.kube.knowledge import add_calls, facts_set
    from seatrial.kube.manifests.read import read_tree
    from seatrial.kube.probes.choice import check_settings
    from seatrial.kube.system import System
    from seatrial.report.terminal import show_survey

    system = System(read_tree(source))
    config = load_config(source, {})
    check_settings(system, config)
    add_calls(system, facts_set(system, config.assumptions))
    found = kube.survey(system)
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
    else:
        show_survey(output.console(), found)
