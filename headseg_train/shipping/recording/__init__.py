"""Records the runtime's portable functions as an ONNX graph. Nothing in here knows about heads."""
