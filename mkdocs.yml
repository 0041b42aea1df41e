site_name: novelty_ros
site_dir: out/manual
# Pages link to each other's files, so the site also works from a folder, with no server.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
extra_css: [style.css]
markdown_extensions:
  - toc: {permalink: true}
# `make docs` builds in strict mode, where each of these warnings is an error.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: README.md
  - install.md
  - troubleshooting.md
  - Tutorials:
      - tutorials/kitting-station.md
      - tutorials/patrol-robot.md
      - tutorials/bag-as-a-test.md
  - How-to guides:
      - how-to/teach.md
      - how-to/panel.md
      - how-to/photos.md
      - how-to/regions.md
      - how-to/metres.md
      - how-to/damage.md
      - how-to/similar-objects.md
      - how-to/wrong-labels.md
      - how-to/maintain-the-store.md
      - how-to/draft-rules.md
      - how-to/own-rule-kind.md
      - how-to/plc.md
      - how-to/deploy.md
      - how-to/rviz.md
      - how-to/python.md
  - Reference:
      - reference/launch.md
      - reference/perception-node.md
      - reference/learner-node.md
      - reference/monitor-node.md
      - reference/panel-node.md
      - reference/rules.md
      - reference/verdicts.md
      - reference/commands.md
      - reference/python-api.md
      - reference/replay.md
      - reference/json.md
      - reference/cameras.md
      - reference/store.md
      - benchmarks.md
  - Design:
      - design/architecture.md
      - methods.md
      - design/glossary.md
      - credits.md
