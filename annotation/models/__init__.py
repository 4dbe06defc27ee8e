from annotation.models.items import Batch, Candidate, Item
from annotation.models.raters import Rater
from annotation.models.ratings import Assignment, Place, Rating, RatingRevision
from annotation.models.studies import Membership, ProtocolVersion, Study

__all__ = ["Assignment", "Batch", "Candidate", "Item", "Membership", "Place", "ProtocolVersion"]
__all__ += ["Rater", "Rating", "RatingRevision", "Study"]
