rules:
  - name: the first thing is in view
    count: {label: first thing, min: 1}
