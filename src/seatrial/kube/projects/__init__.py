"""Manifests as teams keep them: rendered by the real tools, and repaired where a maintainer would."""
