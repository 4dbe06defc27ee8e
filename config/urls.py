from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls.accounts")),
    path("", include("annotation.urls.rating")),
    path("", include("annotation.urls.studies")),
    path("", include("evaluation.urls.reports")),
]

handler403 = "annotation.views.errors.forbidden"
handler404 = "annotation.views.errors.not_found"
