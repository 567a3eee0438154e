"""Estimators for scikit-learn."""

from mds._utils.optional import import_optional

import_optional("sklearn", "sklearn")
