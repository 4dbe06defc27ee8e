from django.urls import path

from annotation.views import joining, rater_steps, rating

urlpatterns = [
    path("rate/<slug:slug>/next/", rating.next_page, name="rate-next"),
    path("rate/<slug:slug>/items/<int:pk>/", rating.item, name="rate-item"),
    path("rate/<slug:slug>/", rater_steps.dashboard, name="rate"),
    path("rate/<slug:slug>/consent/", rater_steps.consent, name="rate-consent"),
    path("rate/<slug:slug>/profile/", rater_steps.screening, name="rate-screening"),
    path("rate/<slug:slug>/feedback/", rater_steps.feedback_read, name="rate-feedback"),
    path("rate/<slug:slug>/withdraw/", rater_steps.withdraw, name="rate-withdraw"),
    path("r/<token>/", rater_steps.personal_link, name="personal-link"),
    path("join/<slug:slug>/<token>/", joining.join, name="join"),
]
