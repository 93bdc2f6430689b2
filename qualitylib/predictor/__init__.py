"""Mate scores from quality vectors: the pair predictor R(v1, v2) and the unified score Q."""
