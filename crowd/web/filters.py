"""Template filters and tags, for parts that many pages include."""

from django.template import Library

from crowd.analysis.new_items import can_place
from crowd.analysis.results import report_on
from crowd.analysis.workers import lacks_worker
from crowd.collection.outcomes import find_payment
from crowd.models import Condition
from crowd.studies.pictures import split_at_pictures
from crowd.studies.planning import spell_cents
from crowd.web.decorators import has_page, list_versions
from crowd.web.help import render_help_link
from crowd.web.help_sections import find_help_section
from crowd.web.places import find_place, is_draft_setting, make_design_menu, prepares_launch

register = Library()
register.filter("report", report_on)
register.filter("can_place", can_place)
register.filter("lacks_worker", lacks_worker)
register.filter("has_page", has_page)
register.filter("decision", find_payment)
register.filter("money", spell_cents)
register.filter("place", find_place)
register.filter("design_menu", make_design_menu)
register.filter("is_draft_setting", is_draft_setting)
register.filter("prepares_launch", prepares_launch)
register.filter("versions_of", list_versions)
register.filter("instruction_parts", split_at_pictures)
register.filter("help_section", find_help_section)
register.simple_tag(render_help_link, name="help_link")


@register.filter
def as_query(condition: Condition | None) -> str:
    """What a link needs to stay in this condition. Pages open on the first."""
    return f"?condition={condition.number}" if condition and condition.number > 1 else ""
