"""Tags or de-identifies a Spark DataFrame. See docs/python.md and docs/deidentify.md."""

from spanwise.spark._deidentifying import deidentify
from spanwise.spark._frames import documents, tag

__all__ = ["deidentify", "documents", "tag"]
