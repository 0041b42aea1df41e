rules:
  - name: a known thing is in view
    count: {state: known, min: 1}
    for: 0.3
