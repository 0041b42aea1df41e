rules:
  - name: two green sweets
    count: {label: green, equals: 2}
