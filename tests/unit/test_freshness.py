"""When `land` must prepare its worktree anew."""

import pytest

from dispatcher.landing.freshness import recipe
from dispatcher.project import Project


@pytest.mark.parametrize(
    ("setup", "path", "is_prepared_anew"),
    [
        ("pip install -r requirements/dev.txt", "requirements/base.txt", True),
        ("scripts/bootstrap", "dev-requirements.txt", True),
        ("make deps", "Makefile", True),
        ("npm ci", "patches/left-pad+1.3.0.patch", True),
        ("npm ci", "web/.npmrc", True),
        ("cd web && ./install.sh", "web/install.sh", True),
        ("sh 'set up.sh'", "set up.sh", True),
        ("cd web && npm ci", "web/app.js", False),
        ("pip install -e .", "src/app.py", False),
    ],
)
def test_only_a_file_that_setup_depends_on_changes_the_recipe(world, setup, path, is_prepared_anew):
    world.config(setup=setup)
    world.write(world.repo / path, "changed")
    world.git("add", path)
    world.git("commit", "-qm", "Change")
    project = Project.load(world.repo)
    assert (recipe(project, "main") != recipe(project, "main^")) is is_prepared_anew
