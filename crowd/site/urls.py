from django.urls import include, path

handler500 = "crowd.web.health.show_server_error"
urlpatterns = [
    path("api/v1/", include("crowd.api.urls")),
    path("images/", include("crowd.api.image_urls")),
    path("", include("crowd.web.urls")),
]
