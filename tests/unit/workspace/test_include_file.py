from dispatcher.workspace import include_file


def test_a_file_saved_on_windows_is_read_as_git_reads_it(world):
    world.write(world.repo / ".gitignore", "cache/\n.env\n")
    for name in ("cache/keys/a.json", ".env"):
        world.write(world.repo / name, "")
    world.write(world.repo / ".worktreeinclude", "\ufeffcache/keys/a.json\r\n.env\r\n")
    assert include_file.listed(world.repo) == [".env", "cache/keys/a.json"]
