"""Tags a Spark DataFrame. See docs/spark.md."""

from spanwise.spark._frames import documents, tag

__all__ = ["documents", "tag"]
