"""Exports a trained model. TensorFlow and ONNX are loaded only once an export starts."""

from spanwise.export.exporting import EXPORT_FORMATS, check_formats, export_model

__all__ = ["EXPORT_FORMATS", "check_formats", "export_model"]
