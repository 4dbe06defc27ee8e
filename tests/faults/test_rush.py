from tests.support.load import Crowd, query, set_up_study


def test_300_raters_join_at_once_and_no_item_or_cohort_goes_over_its_quota(deployment):
    # The quota bounds the first cohort at 20 workers, and 30 items bound the second at 90 ratings.
    cohorts = [{"name": "few", "quota": 20}, {"name": "many"}]
    link = set_up_study(deployment, items=30, items_per_rater=1, cohorts=cohorts)
    server = deployment.serve()
    with Crowd(link, 300, deployment.port, pause=0) as crowd:
        crowd.finish()

    assert (crowd.refusals, crowd.broken) == ([], [])
    assert "ERROR" not in server.log.read_text()
    per_item = crowd.check_against(deployment)
    assert [ratings for (cohort, _), ratings in per_item.items() if cohort == "many"] == [3] * 30
    assert len(crowd.acknowledged) == 110
    endings = "SELECT cohort, count(*) FROM annotation_rater WHERE ending = 'finished' GROUP BY cohort"
    assert dict(query(deployment, endings)) == {"few": 20, "many": 90}
    assert query(deployment, "SELECT 1 FROM annotation_rater WHERE ending NOT IN ('finished', 'full')") == []
