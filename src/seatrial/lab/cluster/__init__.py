"""The processes of a running lab: the keeper, the hub and the nodes."""
