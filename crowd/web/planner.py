"""What a draft's answers would buy."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
