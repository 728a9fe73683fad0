"""The ONNX networks: the eye locator and the evidence of the `network` method."""
