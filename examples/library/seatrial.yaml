# Only a few, since the framework takes seconds to start for each run.
faults: [tool-hang, lost-reply]
agents:
  command: ["{python}", app.py]
  tools:
    catalogue:
      command: ["{python}", server.py]
      env: CATALOGUE_SERVER
  scripted_model: script.py
  tasks:
    - input: How many copies of Middlemarch are in?
      expect: {contains: [Middlemarch, "4 copies"]}
    - input: Please lend me Persuasion.
      expect: {contains: [Persuasion, "21 days"]}
    - input: Can you lend me Dracula?
      expect: {contains: [Dracula, "14 days"]}
