from django.urls import path

from annotation.views.people import adjudication, checks, crowd, rater, raters, review

urlpatterns = [
    path("raters/", raters.rater_list, name="study-raters"),
    path("raters/spread/", raters.spread, name="study-spread-batches"),
    path("raters/<int:pk>/", rater.rater_page, name="study-rater"),
    path("raters/disputes/", adjudication.next_dispute, name="study-adjudication"),
    path("raters/disputes/<int:pk>/", adjudication.dispute, name="study-dispute"),
    path("raters/disputes/settled.csv", adjudication.settled, name="study-settled"),
    path("crowd/", crowd.crowd, name="study-crowd"),
    path("crowd/checks/", checks.new_check, name="study-new-check"),
    path("crowd/checks/<int:pk>/remove/", checks.remove_check, name="study-remove-check"),
    path("crowd/review/", review.review, name="study-review"),
    path("crowd/review/approvals.txt", review.pay_list, {"kind": "approvals"}, name="study-approvals"),
    path("crowd/review/bonuses.txt", review.pay_list, {"kind": "bonuses"}, name="study-bonuses"),
]
