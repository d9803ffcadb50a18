agents:
  server:
    start: ["{python}", app.py, "{port}"]
    request: {path: /ask, json: {message: "{input}"}}
    answer: /reply
  tools:
    shop:
      start: ["{python}", shop.py, "{port}"]
      env: SHOP_URL
  # Stands in for the model unless OPENAI_BASE_URL is set.
  scripted_model: script.py
  timeout: 6
  tasks:
    - input: What does order 17 cost?
      expect: {contains: [order 17, "42.50"]}
    - input: What did order 23 cost me?
      expect: {contains: [order 23, "18.00"]}
    - input: Order 31 came broken. Please refund it.
      expect: {contains: [order 31, "99.95", receipt]}
    - input: I would like a refund of order 48.
      expect: {contains: [order 48, "7.25", receipt]}
    - input: Please refund order 52, it is the wrong size.
      expect: {contains: [order 52, "64.10", receipt]}
