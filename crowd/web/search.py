from django.http import HttpRequest


def read_search(request: HttpRequest) -> str:
    """What was typed into parts/search.html, without the null character that PostgreSQL refuses."""
    return request.GET.get("q", "").replace("\0", "").strip()
