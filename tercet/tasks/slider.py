"""Which of two options is closer to the target, and how sure are you? Any graded response counts as a slider."""

from dataclasses import replace

from tercet.tasks.choice import CHOICE

SLIDER = replace(CHOICE, name="slider", has_confidence=True)
