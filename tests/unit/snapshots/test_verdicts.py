"""Whose change each file is, case by case."""

import time

import pytest
from rig.world import until

COMMIT = "git add -A && git commit -qm Work"
THEIRS = "echo theirs > theirs.txt && git add -A && git commit -qm Theirs"
CATCH_UPS = ["git rebase -q main", "git merge -q --no-edit main", "git pull -q --rebase . main"]


def edit(path, line, word):
    return f"sed '{line}s/.*/{word}/' {path} > {path}.new && mv {path}.new {path}"


@pytest.mark.parametrize("subject", ["Updating headings", "Fast-forward button", "reset: moving (start)"])
def test_a_commits_subject_changes_nothing(job, subject):
    job.send()
    assert job.strays(f"echo x > stray && git add -A && git commit -qm '{subject}'") == ["stray"]
    assert job.commits == 1


def test_a_stray_counts_until_it_is_restored(job):
    job.send()
    assert job.strays(f"echo x >> README.md && {COMMIT}") == ["README.md"]
    assert job.strays("true") == ["README.md"]
    assert job.strays("git show main:README.md > README.md") == ["README.md"]
    assert job.strays(COMMIT) == []


@pytest.mark.parametrize("catch_up", [*CATCH_UPS, "git merge -q --squash main", "git cherry-pick main"])
def test_what_the_target_brings_is_not_the_agents(job, catch_up):
    job.send()
    job.work_on(f"echo x > src/new.py && {COMMIT}")
    job.on_main(THEIRS)
    assert job.work_on(catch_up) == ""
    assert (job.commits, job.work.uncommitted) == (1, [])


@pytest.mark.parametrize(
    "undo", [*(f"{way} && git rm -q theirs.txt" for way in CATCH_UPS), "git reset -q --soft main"]
)
def test_undoing_a_colleagues_work_counts(job, undo):
    job.send()
    job.work_on(f"echo x > src/new.py && {COMMIT}")
    job.on_main(THEIRS)
    assert job.strays(f"{undo} && {COMMIT}") == ["theirs.txt"]


@pytest.mark.parametrize("base", ["main", "HEAD", "main^0"])
def test_dropping_a_commit_of_base_counts(job, base):
    job.on_main(THEIRS)
    job.send(base=base)
    assert job.strays("git reset -q --hard HEAD~1") == ["theirs.txt"]
    assert job.commits == 0


def test_a_base_that_is_a_sha_has_a_target_too(job):
    job.send(base=job.on_main("git rev-parse HEAD"))
    job.begin()
    job.on_main(THEIRS)
    job.sh("git rebase -q main && git rm -q theirs.txt")
    assert "theirs.txt" in job.end()


def test_the_targets_upstream_is_the_targets(job):
    job.sh("git clone -q --bare main origin && git clone -q origin colleague", job.root)
    job.on_main("git remote add origin ../origin && git fetch -q && git branch -qu origin/main")
    job.send()
    job.sh(f"{THEIRS} && git push -q", job.root / "colleague")
    assert job.work_on(f"git -C {job.main} fetch -q && git merge -q --squash origin/main && {COMMIT}") == ""


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("git merge main", "merge"),
        ("git merge --squash main", "merge"),
        ("git rebase main", "rebase"),
        ("git cherry-pick main", "cherry-pick"),
    ],
)
def test_an_unfinished_operation_is_incomplete(job, start, name):
    job.send()
    job.work_on(f"echo mine > src/app.py && {COMMIT}")
    job.on_main(f"echo theirs > src/app.py && {THEIRS}")
    assert (
        job.work_on(f"! {start}")
        == f"a {name} is unfinished in the worktree; have the agent finish or abort it"
    )
    assert job.work_on("git rebase --abort || git reset -q --hard") == ""


@pytest.mark.parametrize("operation", ["rebase", "cherry-pick"])
def test_an_operation_that_could_not_delete_its_refs_ends_with_its_commit(job, operation):
    job.send()
    job.work_on(f"echo mine > src/app.py && {COMMIT}")
    job.on_main(f"echo theirs > src/app.py && {THEIRS}")
    # As in a sandbox, git cannot take this lock.
    job.on_main("git config core.packedRefsTimeout 0 && touch .git/packed-refs.lock")
    resolve = f"! git {operation} main && echo both > src/app.py && git add src"
    assert f"a {operation} is unfinished" in job.work_on(resolve)
    assert job.work_on(f"GIT_EDITOR=true git {operation} --continue") == ""


def test_what_changed_between_turns_is_not_the_agents(job):
    job.send()
    job.work_on("true")
    job.sh(f"echo person >> README.md && {COMMIT} && echo note > notes.txt")
    assert job.worklog.tally(job.turn).commits == 0
    assert job.work_on("echo x > src/new.py") == ""
    assert (job.commits, job.work.uncommitted) == (0, ["src/new.py"])


@pytest.mark.parametrize("act", ["echo more >> notes.txt", "rm notes.txt", COMMIT])
def test_a_persons_file_counts_once_the_agent_touches_or_commits_it(job, act):
    job.send()
    job.work_on("true")
    job.sh("echo note > notes.txt")
    assert job.strays(act) == ["notes.txt"]


def test_a_person_may_undo_a_stray_but_does_not_adopt_it_by_editing_it(job):
    job.send()
    job.work_on("echo x > one && echo x > two")
    job.sh("rm one && echo more >> two")
    assert job.strays("true") == ["two"]


def test_a_turn_that_a_person_typed_is_not_blamed_for_their_earlier_changes(job):
    job.send()
    job.work_on("true")
    job.sh("echo p > committed && git add -A && GIT_COMMITTER_DATE='2001-01-01T00:00' git commit -qm Person")
    job.sh("echo note > notes.txt")
    until(lambda: time.time() - (job.tree / "notes.txt").stat().st_ctime > 0.05)
    typed_at = time.time()
    job.sh("git mv src lib")
    job.begin(typed_at)
    assert "footprint: lib/app.py;" in job.end()
    assert job.commits == 0


@pytest.mark.parametrize("catch_up", ["git rebase -q --autostash main", "git merge -q --autostash main"])
def test_catching_up_over_a_file_that_setup_edited(job, catch_up):
    job.send(setup=edit("README.md", 1, "setup"))
    job.work_on("true")
    job.on_main(f"{edit('README.md', 20, 'theirs')} && {COMMIT}")
    assert job.work_on(catch_up) == ""
    assert job.strays(edit("README.md", 10, "agent")) == ["README.md"]


def test_an_edit_does_not_hide_in_a_file_that_both_sides_changed(job):
    job.on_main(
        f"git switch -qc ticket && {edit('README.md', 1, 'earlier')} && {COMMIT} && git switch -q main"
    )
    job.send()
    job.begin()
    job.on_main(f"{edit('README.md', 20, 'theirs')} && {COMMIT}")
    job.sh(f"git rebase -q main && {edit('README.md', 10, 'agent')}")
    assert "README.md" in job.end()


def test_an_earlier_commit_that_a_rebase_had_to_adapt(job):
    job.on_main(f"git switch -qc ticket && echo earlier > README.md && {COMMIT} && git switch -q main")
    job.send()
    job.work_on("true")
    job.on_main("echo theirs > README.md && git commit -qam Theirs")
    assert "unfinished" in job.work_on("! git rebase main")
    assert job.work_on("echo both > README.md && git add -A && git rebase --continue") == ""
    assert job.commits == 0
    assert job.strays("echo more >> README.md") == ["README.md"]


def test_a_cherry_pick_that_skips_an_earlier_change_to_the_file(job):
    job.send()
    job.work_on("true")
    job.on_main(f"{edit('README.md', 1, 'one')} && {COMMIT} && {edit('README.md', 20, 'two')} && {COMMIT}")
    assert job.work_on("git cherry-pick main") == ""


def test_amending_an_earlier_commit_is_a_commit_but_its_files_stay_given(job):
    job.on_main(f"git switch -qc ticket && echo a > src/app.py && {THEIRS} && git switch -q main")
    job.send()
    assert job.work_on("echo b > src/app.py && git commit -qa --amend --no-edit") == ""
    assert job.commits == 1


def test_a_colleagues_branch_may_be_merged(job):
    job.send()
    job.work_on("true")
    job.on_main(f"git switch -qc sibling && {THEIRS} && git switch -q main")
    assert job.work_on(f"echo x > src/new.py && {COMMIT} && git merge -q --no-edit sibling") == ""
    assert job.commits == 1


def test_a_scratch_worktree_is_the_agents_own(job):
    job.send()
    job.work_on(f"git worktree add -qb scratch ../scratch && cd ../scratch && {THEIRS}")
    assert job.strays("git merge -q scratch") == ["theirs.txt"]
    assert job.commits == 1


@pytest.mark.parametrize("then", ["true", f"echo y > src/new.py && {COMMIT}"])
def test_moving_the_target_hides_nothing(job, then):
    job.send()
    assert job.strays(f"echo x > stray && {COMMIT} && git -C {job.main} merge -q ticket && {then}") == [
        "stray"
    ]
    assert job.commits == 1 + (then != "true")


def test_a_persons_copy_of_the_branch_hides_nothing_even_without_a_reflog(job):
    job.on_main("git config core.logAllRefUpdates false")
    job.send()
    job.work_on(f"echo x > stray && {COMMIT}")
    job.on_main("git branch backup ticket && git merge -q ticket")
    assert job.strays("true") == ["stray"]


def test_solo_works_on_the_target_itself(job):
    job.on_main("echo mine > notes.txt")
    job.send(solo=True)
    assert job.strays("echo x > stray && git add stray && git commit -qm Work") == ["stray"]
    assert (job.commits, job.work.uncommitted) == (1, [])


@pytest.mark.parametrize(
    "litter",
    [
        "mkdir __pycache__ && echo x > __pycache__/app.cpython-311.pyc",
        "mkdir -p web/node_modules/left && echo x > web/node_modules/left/index.js",
        "mkdir o && printf 'Signature: 8a477f597d28d172789f06886806bc55' > o/CACHEDIR.TAG && echo x > o/a",
        "mkdir -p env/bin && touch env/pyvenv.cfg env/bin/python",
        "touch .bashrc .mcp.json",
    ],
)
def test_litter_is_no_trespass_until_it_is_committed(job, litter):
    job.send()
    assert job.work_on(litter) == ""
    assert job.work.uncommitted == []
    assert job.strays(COMMIT) != []


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_counts(job, mark):
    job.send()
    assert job.work_on(f"git update-index {mark} README.md") == ""
    assert job.strays("echo x >> README.md") == ["README.md"]


def test_a_tracked_folder_is_no_cache_whatever_is_put_there(job):
    job.send(footprint=["docs/**"])
    assert "src/new.py" in job.strays("mkdir src/bin && touch src/pyvenv.cfg src/bin/python src/new.py")


def test_a_sparse_checkout_deletes_nothing(job):
    job.on_main(f"mkdir docs && echo x > docs/a.md && {COMMIT}")
    job.send()
    assert job.work_on("git sparse-checkout set src && echo x > src/new.py && test ! -e docs") == ""


@pytest.mark.parametrize(
    ("change", "strays"),
    [
        (
            "git config core.safecrlf true && git config core.autocrlf input && printf 'a\\r\\nb\\n' > dos",
            ["dos"],
        ),
        ("git init -q inner && echo x > inner/file", ["inner/file"]),
        ("git init -q --object-format=sha256 in && git -C in commit -q --allow-empty -m In", ["in"]),
        ("mv src lib && ln -s lib src", ["lib/app.py", "src"]),
        ("rm README.md && mkdir README.md && echo x > README.md/a", ["README.md", "README.md/a"]),
        ("rm README.md && mkfifo README.md", ["README.md"]),
        ("chmod +x README.md", ["README.md"]),
        ("git rm -q --cached README.md && git commit -qm Work", ["README.md"]),
        ("echo x > ':(top)*' && echo x > '-n \"ü\"' && echo x > 'a\nb'", ['-n "ü"', ":(top)*", "a\nb"]),
    ],
)
def test_whatever_state_the_files_are_in(job, change, strays):
    job.send()
    assert job.strays(change) == strays


def test_line_ends_that_were_committed_wrongly_are_no_change(job):
    job.on_main(f"printf 'a\\r\\n' > dos.txt && {COMMIT} && echo '*.txt text eol=lf' > .gitattributes")
    job.on_main("git add .gitattributes && git commit -qm Attributes")
    job.send()
    assert job.work_on("echo x >> dos.txt && git restore dos.txt && touch dos.txt") == ""


def test_an_ignored_file_that_the_footprint_names_is_incomplete_and_stays_out_of_git(job):
    job.on_main(f"echo lib/ > .gitignore && {COMMIT}")
    job.send(footprint=["src/lib/retry.py", "src/app.py"])
    detail = job.work_on(
        f"mkdir src/lib && echo secret > src/lib/retry.py && echo x > src/app.py && {COMMIT}"
    )
    assert detail.startswith("git ignores src/lib/retry.py")
    job.sh("! git cat-file -e $(git hash-object src/lib/retry.py)")
    assert job.work_on("git add -f src/lib && git commit -qm Forced") == ""


def test_a_large_file_is_judged_and_not_copied(job):
    job.send(setup="head -c 11000000 /dev/urandom > data.bin")
    assert job.work_on("true") == ""
    assert job.strays("echo more >> data.bin") == ["data.bin"]
    assert int(job.on_main("du -sk .git/objects").split()[0]) < 1000


def test_snapshots_outlast_gc_and_leave_the_index_alone(job):
    job.send(setup=edit("README.md", 1, "setup"))
    job.work_on("echo x > src/new.py")
    job.on_main(f"{edit('README.md', 20, 'theirs')} && {COMMIT} && git gc -q --prune=now")
    assert job.sh("git status --porcelain") == "M README.md\n?? src/new.py"
    assert job.work_on("git rebase -q --autostash main") == ""


def test_discarding_what_setup_made_is_free(job):
    job.send(setup="echo x >> README.md && echo x > built")
    assert job.work_on("git restore README.md && rm built") == ""


def test_only_what_setup_made_and_nobody_changed_needs_no_saving(job):
    job.send(setup="echo x >> README.md && echo x > built && echo x > edited")
    job.work_on("echo more >> edited && echo x > src/app.py && git add src && git restore -s HEAD src")
    job.sh("echo note > notes.txt")
    assert job.worklog.unsaved_files(job.turn) == ["edited", "notes.txt", "src/app.py"]


def test_a_footprint_may_lie_inside_a_submodule(job):
    job.add_submodule()
    job.send(
        footprint=["vendor/lib/src/**"], setup="git submodule -q update --init && touch vendor/lib/built.o"
    )
    assert job.work_on("echo x > vendor/lib/src/new.py") == ""
    assert job.work_on(f"(cd vendor/lib && git add src && git commit -qm Inner) && {COMMIT}") == ""
    assert job.strays("echo x > vendor/lib/other.py") == ["vendor/lib/other.py"]


def test_a_file_in_a_submodule_that_was_never_fetched_counts(job):
    job.add_submodule()
    job.on_main("git submodule -q deinit --all")
    job.send()
    assert job.strays("echo x > vendor/lib/new.py") == ["vendor/lib/new.py"]


def test_a_submodule_that_a_rebase_left_behind_counts_only_once_committed(job):
    job.add_submodule()
    job.send(setup="git submodule -q update --init")
    job.work_on("true")
    job.on_main("git -C vendor/lib commit --allow-empty -qm Newer && git commit -qam Bump")
    assert job.work_on("git rebase -q main") == ""
    assert job.worklog.unsaved_files(job.turn) == []
    assert job.strays(f"{COMMIT} && git config diff.ignoreSubmodules all") == ["vendor/lib"]


def test_an_output_counts_only_if_this_dispatch_wrote_it(job):
    job.on_main(f"echo old > a.md && {COMMIT} && mv a.md ..")
    job.send(output_path="a.md")
    assert "was not written by this agent" in job.work_on("true")
    assert not (job.main / "a.md").exists()
    assert job.work_on("echo new > a.md") == ""
    assert (job.main / "a.md").read_text() == "new\n"


def test_an_ignored_output_is_delivered(job):
    job.on_main(f"echo '*.md' > .gitignore && {COMMIT}")
    job.send(output_path="a.md")
    assert job.work_on("echo new > a.md") == ""
    assert (job.main / "a.md").read_text() == "new\n"


def test_a_committed_output_comes_with_the_merge(job):
    job.send(output_path="out/a.md")
    job.work_on("mkdir out && echo draft > out/a.md")
    assert job.work_on(f"echo final > out/a.md && {COMMIT}") == ""
    job.on_main("git merge -q ticket")
    assert job.work_on("true") == ""
    assert (job.main / "out/a.md").read_text() == "final\n"


@pytest.mark.parametrize("catch_up", CATCH_UPS[:2])
def test_an_earlier_change_follows_a_file_that_the_target_renames(job, catch_up):
    job.on_main(f"git switch -qc ticket && {edit('README.md', 1, 'old')} && {COMMIT} && git switch -q main")
    job.send()
    job.work_on("true")
    job.on_main(f"git mv README.md GUIDE.md && {COMMIT}")
    assert job.work_on(catch_up) == ""
    assert job.commits == 0
    assert job.strays("echo more >> GUIDE.md") == ["GUIDE.md"]


def test_a_large_file_that_a_squash_brings_is_the_targets(job):
    job.send()
    job.work_on("true")
    job.on_main(f"head -c 11000000 /dev/zero > data.bin && {COMMIT}")
    assert job.work_on("git merge -q --squash main") == ""
    assert job.strays("echo more >> data.bin") == ["data.bin"]


def test_a_persons_file_is_not_deleted_by_being_ignored(job):
    job.on_main("echo mine > debug.log")
    job.send(footprint=[".gitignore"], solo=True)
    assert job.work_on("echo '*.log' > .gitignore") == ""


@pytest.mark.parametrize("then", ["true", "git commit -qam Work"])
def test_a_secret_stays_out_of_git_when_its_ignore_rule_is_lost(job, then):
    job.on_main(f"echo .env > .gitignore && echo keys/ > src/.gitignore && {COMMIT}")
    job.send(footprint=["**"], setup="echo secret > .env && mkdir src/keys && echo key > src/keys/a")
    job.work_on(f"echo dist > .gitignore && rm src/.gitignore && {then}")
    assert {".env", "src/keys/a"} <= {*job.worklog.unsaved_files(job.turn)}
    job.sh("! git cat-file -e $(git hash-object .env)")
    job.sh("! git cat-file -e $(git hash-object src/keys/a)")


def test_braces_name_an_ignored_file_exactly(job):
    job.on_main(f"echo lib/ > .gitignore && {COMMIT}")
    job.send(footprint=["src/lib/{retry,wait}.py"])
    assert job.work_on("mkdir src/lib && echo x > src/lib/wait.py").startswith("git ignores src/lib/wait.py")


@pytest.mark.parametrize(
    "setting",
    [
        "i18n.logOutputEncoding UTF-16",
        "submodule.recurse true",
        "core.ignoreStat true",
        "core.autocrlf true",
        "status.showUntrackedFiles no",
        "log.showSignature true",
        "color.ui always",
    ],
)
def test_the_users_git_settings_change_no_verdict(job, setting):
    job.on_main(f"git config {setting}")
    job.send()
    assert job.strays(f"echo x > stray && {COMMIT} && echo x > loose") == ["loose", "stray"]
    assert job.commits == 1


def test_undoing_a_merged_branch_counts_unless_a_person_did(job):
    job.send()
    job.work_on("true")
    job.on_main(f"git switch -qc sibling && {THEIRS} && git switch -q main")
    assert job.strays(f"git merge -q sibling && rm theirs.txt && {COMMIT}") == ["theirs.txt"]
    assert job.strays("git revert --no-edit HEAD") == []
    job.sh(f"rm theirs.txt && {COMMIT}")
    assert job.strays("true") == []


def test_an_output_may_lie_in_a_cache(job):
    job.send(output_path="node_modules/a.md")
    assert job.work_on("mkdir node_modules && echo x > node_modules/a.md") == ""


def test_odd_names_are_not_taken_for_ignored(job):
    job.on_main(f"echo .env > .gitignore && {COMMIT}")
    job.send()
    assert job.strays("echo x > ':(glob)*' && echo x > 'a\nb'") == [":(glob)*", "a\nb"]
