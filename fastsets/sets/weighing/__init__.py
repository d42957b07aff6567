"""From distances in several views to class scores: the part that DSRID and SetFusion share.

1. ``decisions`` turn one view's distances to the training sets into class scores.
2. ``folds`` and ``frames`` make queries of several lengths from held-out training sets.
3. ``weights`` pools the decisions' scores on those queries; ``classifier`` is the estimators' base.
"""
