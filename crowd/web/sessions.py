"""Setting up a study's sessions."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
