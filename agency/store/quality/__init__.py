"""Teams' versions, regression runs, the checks of finished work, and metrics."""
