# An example zone file. docs/how-to/regions.md describes it.
zones:
  - name: left slot
    box: [40, 120, 260, 240]  # left, top, width, height, in pixels

  - name: right slot
    box: [340, 120, 260, 240]
