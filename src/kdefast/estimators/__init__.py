"""The public methods that the estimators share."""
