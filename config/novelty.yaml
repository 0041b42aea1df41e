# Every parameter, at its default. Copy this file and pass it as params_file:=...
# The leading /**/ makes each section apply in any namespace.
# Several names are a list, [front, rear], or text with commas between.

/**/novelty_perception:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # A timm model's name, or a folder with config.json and model.safetensors.
    backbone: vit_small_patch14_dinov2.lvd142m
    # Where the networks run: auto (CUDA when present), cpu, cuda or cuda:N.
    device: auto
    # Where to look: at objects, zones, the whole frame, or given detections.
    regions: objects
    # What finds objects: a Hugging Face detector's name, or its folder.
    detector: facebook/detr-resnet-50
    # The zone file. Objects outside its zones are left out.
    zones: ""
    # Objects nearer than this many metres are left out.
    min_depth: 0.0
    # Objects farther than this many metres are left out. 0 means no limit.
    max_depth: 0.0
    # The frame of positions and velocities.
    fixed_frame: odom
    # Labels or detector's classes to locate by where they meet the ground.
    on_ground: ""
    # The ground's z in the fixed frame, in metres.
    ground_height: 0.0
    # The cameras' names. Empty means one camera, named after its topic.
    cameras: ""
    # For one of several perception nodes: the learner's and monitor's namespace.
    hub: ""
    # Seconds of one unchanged picture until a camera is frozen. 0 means never.
    frozen_after: 5.0
    # The most pictures a second on novelty/overlay/compressed.
    compressed_overlay_rate: 5.0

/**/novelty_learner:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # The file of lessons. Empty means $ROS_HOME/novelty/NAMESPACE/store.db.
    store: ""
    # The share of views of taught things that may be called unknown, 0.001 to 0.5.
    false_alarm_rate: 0.05
    # What says how strange a view is: relative, mahalanobis or knfst.
    scorer: relative
    # For knfst: gaussian, histogram intersection, or the exponential of that.
    kernel: gaussian
    # Learn unlabelled views of taught things by itself, where it is sure.
    self_training: false
    # How many groups of unknowns may wait for a name, up to 1000.
    max_unknowns: 100
    # Seconds that an id or a frame stays teachable after it was last seen.
    teachable_for: 300.0

/**/novelty_monitor:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # The rule file. It may be changed while running. Empty means none.
    rules: ""
    # A detector's Detection2DArray topic, to judge in place of our own scenes.
    detections: ""
    # Cameras whose rules are no_data even if they never send a scene.
    cameras: ""
    # Seconds without a scene after which a camera's rules are no_data.
    timeout: 2.0
