agents:
  command: ["{python}", app.py]
  scripted_model: script.py
  effects: {reserve: [item, count]}
  tasks:
    - input: Please reserve 3 lamps.
      expect: {contains: "72", calls: {tool: reserve, arguments: {item: lamp, count: 3}, times: 1}}
    - input: I need 4 chairs.
      expect: {contains: "260", calls: {tool: reserve, arguments: {item: chair, count: 4}, times: 1}}
    - input: Put 2 desks aside for me.
      expect: {contains: "380", calls: {tool: reserve, arguments: {item: desk, count: 2}, times: 1}}
