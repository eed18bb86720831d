"""Making a model fast: a small student, exported to ONNX in int8."""
