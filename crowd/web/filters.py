"""Template filters, for parts that many pages include."""

from django.template import Library

from crowd.analysis.left_out import describe_left_out
from crowd.web.decorators import has_page

register = Library()
register.filter("left_out", describe_left_out)
register.filter("has_page", has_page)
