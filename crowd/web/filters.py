"""Template filters, for parts that many pages include."""

from django.template import Library

from crowd.analysis.left_out import describe_left_out

register = Library()
register.filter("left_out", describe_left_out)
