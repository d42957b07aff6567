"""From distances in several views to class scores: the part that DSRID and SetFusion share.

1. ``decisions`` turn one view's distances to the training sets into class scores.
2. ``rehearsal`` scores queries of several ``lengths``, made of ``frames`` of held-out ``folds``.
3. ``weights`` pools the decisions' scores on those queries; ``classifier`` is the estimators' base.

A large gallery is first cut into ``blocks``.
"""
