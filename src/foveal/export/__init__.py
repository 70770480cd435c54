"""From torch networks to the ONNX graphs that the runtime opens, in float or in int8."""
