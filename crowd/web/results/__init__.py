"""The place Results: one map with its views, the further questions, and the advanced pages."""
