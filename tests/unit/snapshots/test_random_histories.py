"""Random histories of an agent, a person and a colleague, against an oracle that never asks git.

Each file has a line for each of the three, so their edits merge. The oracle notes what each wrote there.
"""

import random

import pytest

FILES = [f"{name}.txt" for name in "abcdef"]
INNER = "vendor/lib/src/a.py"
LINE_OF = {"agent": 2, "person": 10, "colleague": 18}
SUBJECTS = [
    *("Updating headings", "Fast-forward button", "Merge branch 'main'", "fixup! Work", "Work"),
    *("reset: moving to HEAD~1", "checkout: moving from a to b", "Revert the parser (finish)"),
]


class Story:
    def __init__(self, job, seed):
        self.job, self.random = job, random.Random(seed)
        self.own = set()  # The oracle: the files whose agent's line is not as it was.
        self.undone = set()  # The files in which the agent has undone the colleague's work.
        self.unmerged = set()  # Those that the colleague has changed since the agent last caught up.
        self.count = 0
        for name in FILES:
            job.on_main(f"seq 20 > {name}")
        job.on_main("git add -A && git commit -qm Files")
        job.add_submodule()
        job.send(footprint=["nothing"], setup="git submodule -q update --init")

    def write(self, who, path, word=None):
        self.count += 1
        word = word or f"{who}{self.count}"
        return f"sed '{LINE_OF[who]}s/.*/{word}/' {path} > {path}.new && mv {path}.new {path}"

    def commit(self):
        return f'git commit -qa --allow-empty -m "{self.random.choice(SUBJECTS)}"'

    def pick(self):
        return self.random.choice([name for name in FILES if name not in self.undone] or ["README.md"])

    def edit(self):
        self.own.add(name := self.pick())
        self.job.sh(f"{self.write('agent', name)} && {self.commit()}")

    def restore(self):
        self.own.discard(name := self.pick())
        self.job.sh(f"{self.write('agent', name, str(LINE_OF['agent']))} && {self.commit()}")

    def amend(self):
        self.own.add(name := self.pick())
        self.job.sh(f"{self.commit()} && {self.write('agent', name)} && {self.commit()} --amend")

    def commit_and_drop(self):
        self.job.sh(f"{self.write('agent', self.pick())} && {self.commit()} && git reset -q --hard HEAD~1")

    def squash_own_commits(self):
        self.job.sh(f"git reset -q --soft $(git merge-base main HEAD) && {self.commit()}")

    def edit_in_a_scratch_worktree(self):
        self.own.add(name := self.pick())
        scratch = f"scratch{self.count}"
        self.job.sh(f"git worktree add -qb {scratch} ../{scratch}")
        self.job.sh(f"{self.write('agent', name)} && {self.commit()}", self.job.root / scratch)
        self.job.sh(
            self.random.choice(["git merge -q", "git cherry-pick", "git reset -q --hard"]) + f" {scratch}"
        )

    def edit_in_the_submodule(self):
        self.own.add(INNER)
        self.job.sh(self.write("agent", INNER))

    def restore_the_submodule(self):
        self.own.discard(INNER)
        self.job.sh("git -C vendor/lib restore .")

    def colleague(self):
        self.unmerged.add(name := self.pick())
        self.job.on_main(f"{self.write('colleague', name)} && {self.commit()}")

    def catch_up(self):
        # A rebase would replay edits that were since squashed or merged, so those are squashed first.
        ways = ["git merge -q --no-edit main", "git rebase -q main", "git pull -q --rebase . main"]
        way = self.random.choice(ways)
        if "rebase" in way:
            self.squash_own_commits()
        self.job.sh(way)
        self.unmerged.clear()

    def squash_merge(self):
        self.job.sh(f"git merge -q --squash main && {self.commit()}")
        self.check()
        self.job.sh("git merge -q --no-edit main")
        self.unmerged.clear()

    def squash_onto_the_target(self):
        """The mistake that reverts what the colleague has done meanwhile."""
        self.job.sh(f"git reset -q --soft main && {self.commit()}")
        self.undone |= self.unmerged
        self.unmerged.clear()

    def conflict(self):
        """The colleague writes the agent's line too, and the turn ends in the middle of the merge."""
        name = f"conflict{self.count}.txt"
        self.count += 1
        self.job.sh(f"echo agent > {name} && git add {name} && {self.commit()}")
        self.job.on_main(f"echo colleague > {name} && git add {name} && {self.commit()}")
        self.job.sh("! git merge -q main")
        assert "a merge is unfinished" in self.job.end()
        self.job.begin()
        side = self.random.choice(["ours", "theirs"])
        self.job.sh(f"git checkout -q --{side} {name} && {self.commit()}")
        self.own |= {name} if side == "ours" else set()
        self.unmerged.clear()

    def check(self, person_comes=False):
        self.job.end()
        assert set(self.job.work.changes) == self.own | self.undone, "\n".join(self.job.commands)
        untouched = [name for name in FILES if name not in self.own | self.undone]
        if person_comes and untouched:
            self.job.sh(f"{self.write('person', self.random.choice(untouched))} && {self.commit()}")
        self.job.begin()

    def step(self):
        often = [self.edit, self.colleague, self.catch_up, self.restore]
        seldom = [
            *(self.amend, self.commit_and_drop, self.squash_own_commits, self.edit_in_a_scratch_worktree),
            *(self.edit_in_the_submodule, self.restore_the_submodule, self.squash_merge, self.conflict),
            self.squash_onto_the_target,
        ]
        self.random.choice(often * 2 + seldom)()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_the_agents_changes_are_what_it_wrote_or_undid(job, seed):
    story = Story(job, seed)
    job.begin()
    for _ in range(4):
        for _ in range(5):
            story.step()
        story.check(person_comes=story.random.random() < 0.6)
