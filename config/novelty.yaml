# Every parameter, at its default. Copy this file and pass it as params_file:=...
# The leading /**/ makes each section apply in any namespace.

/**/novelty_perception:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # A timm model's name, or a folder with config.json and model.safetensors.
    backbone: vit_small_patch14_dinov2.lvd142m
    # Where the backbone runs: auto (CUDA when present), cpu, cuda or cuda:N.
    device: auto
    # Where to look: the whole frame, or another node's detections.
    regions: frame
    # The camera's name in scenes and verdicts. Empty means the image topic.
    camera: ""

/**/novelty_learner:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # The file of lessons. Empty means $ROS_HOME/novelty/NAMESPACE/store.db.
    store: ""
    # Seconds that an id or a frame stays teachable after it was last seen.
    teachable_for: 300.0

/**/novelty_monitor:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # The rule file. Empty means no rules.
    rules: ""
    # Seconds without a scene after which a camera's rules are no_data.
    timeout: 2.0
