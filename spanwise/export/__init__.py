"""Exports a trained model. TensorFlow and ONNX are loaded only once an export starts."""

from spanwise.export.exporting import EXPORT_FORMATS, check_formats, export_model, export_unasked

__all__ = ["EXPORT_FORMATS", "check_formats", "export_model", "export_unasked"]
