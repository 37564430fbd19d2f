"""Where the default roles and skills are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

ROLES = _ROOT / "roles"
SKILLS = _ROOT / "skills"
PLUGIN = "flow"
