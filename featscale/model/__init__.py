"""The fitted, immutable model and its sidecar."""
