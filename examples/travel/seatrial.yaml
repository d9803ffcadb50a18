# Only a few, since the framework takes seconds to start for each run.
faults: [cut-stream, changed-number, drop]
agents:
  command: ["{python}", app.py]
  scripted_model: script.py
  # The tool runs inside the app, so nothing on the wire says that it changes something.
  effects: [book]
  tasks:
    - input: Book me the cheapest flight to Lisbon.
      expect: {contains: [Lisbon, "129"]}
    - input: I need to fly to Oslo.
      expect: {contains: [Oslo, "210"]}
    - input: Get me a seat to Naples, please.
      expect: {contains: [Naples, "88"]}
