"""Input and output: image decoding, sensor synchronisation, bags, video and messages."""
