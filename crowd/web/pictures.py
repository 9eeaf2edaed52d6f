"""Pictures in a study's instructions."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
