rules:
  - name: nothing strange in view
    count: {state: unknown, max: 0}
    for: 0.3
