from evaluation.models.reports import StoredReport

__all__ = ["StoredReport"]
