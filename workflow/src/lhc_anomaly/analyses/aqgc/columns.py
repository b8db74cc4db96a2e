"""Names that the aQGC tables share."""

POOLS = ("tuning", "evaluation")
LOWEST_THRESHOLD = 0.4  # on the score; repeated draws store no background below it
SELECTIONS = ("forest", "recommended", "cuts", "supervised")
DATA = "data"  # the name of the observed sample
