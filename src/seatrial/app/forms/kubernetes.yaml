# yaml-language-server: $$schema=seatrial.schema.json
format: 1

# Where trials run. With neither, they are simulated.
#lab: true
#context: staging

# Which faults, and on what. By default a few for each workload.
#faults: [crash, rolling-restart]
#only: [$workload]

# What to send to each Service. A real request shows far more than a health check.
#services:
#  $service: {path: /}

$journeys
# How much a trial may lose, in seconds.
#budgets:
#  sudden: {outage: 0.5, lost_seconds: 1.5}  # to a crash
#  planned: {lost_seconds: 0.1}              # to a rollout or a drain

# What the simulator cannot read from the manifests. Left out, it is tried both ways.
#assumptions:
#  start_seconds: 2  # until a program answers
#  stop_seconds: 0   # for which it goes on answering after SIGTERM

# Findings that you have chosen to live with.
#workloads:
#  $workload:
#    accept: {single-replica: It is only an internal tool.}
