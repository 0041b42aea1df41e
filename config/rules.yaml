# An example rule file. docs/reference/rules.md describes every key.
rules:
  - name: nothing strange in view
    count: {state: unknown, max: 0}

  - name: at most three people
    count: {detected: person, max: 3}
    for: 1.0  # seconds for which the rule must be broken before it is violated

  - name: the coins make a euro
    sum: {values: {ten: 10, twenty: 20, fifty: 50}, equals: 100}
    when: {count: {label: hand, max: 0}}

  - name: walking pace
    velocity: {detected: person, max: 2.5, unit: m/s}  # or px/s, which needs no depth
