"""A controller as ONNX, with what a game engine needs to use it. Needs the `onnx` extra."""
