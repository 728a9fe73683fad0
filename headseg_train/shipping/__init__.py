"""A bundle for apps without headseg: one ONNX file, a light wheel, and an npm package."""
