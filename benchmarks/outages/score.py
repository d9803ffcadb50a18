"""Whether a run's record says of a case what is true of it."""

from benchmarks.outages.cases import Case


def shortfall(case: Case, record: dict) -> str:
    """Nothing, if it was found with the right cause and then repaired or rightly advised."""
    found = next(
        (f for f in record["findings"] if (f["subject"], f["cause"]) == (case.subject, case.cause)), None
    )
    repairs = {repair["kind"] for repair in record["repairs"]}
    if record["state"] != "done":
        return f"the run ended: {record['error'] or record['state']}"
    if not found or not found["scenarios"]:
        return "missed"
    if found["status"] == "suspected":
        return "only suspected"
    if case.advice:
        return "" if case.advice in found["advice"] and not repairs else "wrong advice"
    return "" if found["status"] == "fixed" and repairs >= case.repairs else "not repaired"


def false_alarms(record: dict) -> list[str]:
    """A twin passes only if every scenario was cleared."""
    unsettled = [f"{name}: {said}" for name, said in record["decisions"].items() if said != "clear"]
    ended = [record["error"] or record["state"]] * (record["state"] != "done")
    return [f"{f['cause']} ({f['status']})" for f in record["findings"]] + unsettled + ended
