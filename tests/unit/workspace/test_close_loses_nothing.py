"""Unique bytes in random places of a worktree, damaged at random, are all found again after `close`."""

import os
import random

import pytest
from rig.site import Site

from dispatcher import Refused

SEEDS = range(int(os.environ.get("CLOSE_SEEDS", "24")))
SUBJECTS = ["Work", "Updating header parsing", "Fast-forward button", "checkout: moving from a to b"]
NAMES = ["plain", "with space", "-dash", "ü*[x]", ":colon", 'quo"te', "line\nbreak"]

# Each script writes $BYTES. $NAME is a file name that no other script has.
PUT = 'printf %s "$BYTES" >'
COMMIT = f'{PUT} "./$NAME" && git add -- "./$NAME" && git commit -qm "$SUBJECT" -- "./$NAME"'
NESTED = 'git init -q "./$NAME.d" && cd "./$NAME.d"'
PLACES = {
    "tracked": f"{PUT}> README.md",
    "overlooked": f"git update-index --assume-unchanged src/app.py && {PUT}> src/app.py",
    "staged": f'{PUT} "./$NAME" && git add -- "./$NAME" && echo later > "./$NAME"',
    "untracked": f'{PUT} "src/$NAME"',
    "committed": COMMIT,
    "left behind": f"git switch -q --detach && {COMMIT} && git switch -q t-1",
    "ignored": f'mkdir -p notes && {PUT} "notes/$NAME"',
    "ignored, from setup": f"{PUT}> .env",
    "nested, with no commit": f"{NESTED} && {PUT} file",
    "nested, committed": f'{NESTED} && {COMMIT} && rm "./$NAME"',
    "nested, stashed": f"{NESTED} && git commit -q --allow-empty -m A && {PUT} file && git stash -qu",
    "ignored in nested": f"{NESTED} && echo key > .gitignore && {PUT} key",
    "ignored repository": f'mkdir -p notes && cd notes && {NESTED} && {COMMIT} && rm "./$NAME"',
    "repository in a cache": f"mkdir -p node_modules && cd node_modules && {NESTED} && {COMMIT}",
    "submodule, edited": f"{PUT}> vendor/dep/a.py",
    "submodule, committed": f"cd vendor/dep && {COMMIT} && git checkout -q HEAD~1",
    "ignored in submodule": f"{PUT}> vendor/dep/.env",
    "behind a link": f'mkdir -p ~/outside && ln -s ~/outside "./$NAME" && {PUT} "./$NAME/$NAME"',
}
GIT_DIR = "$(git rev-parse --absolute-git-dir)"
DAMAGE = [
    *["true"] * 4,
    "rm .git",
    "echo junk > .git",
    f"echo junk > {GIT_DIR}/index",
    f"echo junk > {GIT_DIR}/HEAD",
    f"touch {GIT_DIR}/index.lock",
    "git worktree lock .",
    "git worktree add -q --detach scratch",
    "mv src code && ln -s code src",
    "rm vendor/dep/.git",
    "echo junk > vendor/dep/.git",
    "mkfifo pipe",
    "git config core.autocrlf true && git config core.safecrlf true",
    "mv $PWD ../../outside-tree && ln -s ../outside-tree $PWD",
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_every_byte_is_found_again(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    site = Site(tmp_path, monkeypatch)
    site.add_submodule()
    site.dispatch("git submodule -q update --init; echo A=1 > .env")
    planted = {}
    for number, place in enumerate(chance.sample(sorted(PLACES), chance.choice([1, 2, 6, 10]))):
        planted[place] = f"<{chance.randbytes(12).hex()}>"
        monkeypatch.setenv("BYTES", planted[place])
        monkeypatch.setenv("NAME", f"{chance.choice(NAMES)}{number}")
        monkeypatch.setenv("SUBJECT", chance.choice(SUBJECTS))
        site.sh(PLACES[place])
    damage = DAMAGE[seed % len(DAMAGE)]
    site.sh(damage)

    try:
        rescue = site.close(force=chance.random() < 0.3)
    except Refused:
        assert site.is_claimed()
        rescue = site.close(force=True)

    assert not site.is_claimed()
    assert os.path.lexists(site.worktree) == bool(rescue.left_at)
    in_git = site.bytes_under_refs()
    named = filter(None, [rescue.set_aside_in, rescue.moved_to, site.root / "outside"])
    found = in_git + "".join(map(site.bytes_in, named))
    if rescue.left_at:
        found += site.bytes_in(rescue.left_at) + site.bytes_in(site.main / ".git/worktrees")
    if rescue.left_at or damage.endswith("/index"):
        # No ref holds what was staged: the index still does, or else it was destroyed.
        found += site.git("cat-file --batch --batch-all-objects")
    assert [place for place in planted if planted[place] not in found] == []
    if "vendor/dep" not in damage:
        assert [place for place in planted if place.startswith("ignored") and planted[place] in in_git] == []
    if damage == "true":
        assert rescue.reason is None
