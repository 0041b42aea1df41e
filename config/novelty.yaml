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
    # What to classify: objects, zones, the whole frame, or external detections.
    regions: objects
    # The object detector: a Hugging Face model's name, or its folder.
    detector: facebook/detr-resnet-50
    # The SAM 2 model that outlines objects: its Hugging Face name, or its folder.
    segmenter: facebook/sam2.1-hiera-tiny
    # The zone file. Objects outside its zones are left out.
    zones: ""
    # Objects nearer than this many metres are left out.
    min_depth: 0.0
    # Objects farther than this many metres are left out. 0 means no limit.
    max_depth: 0.0
    # The TF frame in which positions and velocities are given.
    fixed_frame: odom
    # Labels or detector classes, or * for all, that are located on the ground.
    on_ground: ""
    # The ground's z in the fixed frame, in metres.
    ground_height: 0.0
    # The cameras' names. Empty means one camera, named after its topic.
    cameras: ""
    # The namespace of the learner and monitor, if perception nodes share them.
    hub: ""
    # Seconds of identical images after which a camera is frozen. 0 means never.
    frozen_after: 5.0
    # The highest rate of novelty/overlay/compressed, in images per second.
    compressed_overlay_rate: 5.0

/**/novelty_learner:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # The file of lessons. Empty means $ROS_HOME/novelty/NAMESPACE/store.db.
    store: ""
    # The share of pictures in which a taught thing may be unknown, 0.001 to 0.5.
    false_alarm_rate: 0.05
    # The method that scores novelty: relative, mahalanobis or knfst.
    scorer: relative
    # The kernel of the knfst scorer: gaussian, intersection or exponential.
    kernel: gaussian
    # Also learn unlabelled views of taught things, when the model is confident.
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
    # A detector's Detection2DArray topic, to judge instead of perception's scenes.
    detections: ""
    # The expected cameras. If one never sends a scene, its rules are no_data.
    cameras: ""
    # Seconds without a scene after which a camera's rules are no_data.
    timeout: 2.0
    # The MQTT broker: HOST[:PORT], or mqtts://HOST[:PORT] for TLS. Empty is none.
    mqtt_broker: ""
    # The start of every MQTT topic. Empty means NAMESPACE/novelty.
    mqtt_topic: ""
    # The user's name at the broker. The password is in $NOVELTY_MQTT_PASSWORD.
    mqtt_user: ""
    # The certificate of the broker's authority. Empty means the system's.
    mqtt_ca_file: ""

/**/novelty_panel:
  ros__parameters:
    # Configure and activate at start, with no lifecycle manager.
    autostart: true
    # The address to listen on. Any but a loopback address requires a token.
    panel_host: 127.0.0.1
    # The port to listen on. 0 means any free one.
    panel_port: 8642
