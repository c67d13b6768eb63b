"""Models with no annotation project: from any step that labels, or from another library."""
