"""Label words: their files, their expansion from anchors, and their refinement."""
