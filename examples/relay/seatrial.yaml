faults: [changed-number, token-limit]
agents:
  command: ["{python}", app.py]
  # Stands in for the model unless OPENAI_BASE_URL is set.
  scripted_model: script.py
  tasks:
    - input: Hello, the lamp is lovely. I paid 42 dollars for it. Many thanks!
      expect: {contains: "42"}
    - input: My chair came today. It cost me 180 dollars. See you soon.
      expect: {contains: "180"}
    - input: Good morning. I spent 75 dollars on the kettle, and it works well.
      expect: {contains: "75"}
