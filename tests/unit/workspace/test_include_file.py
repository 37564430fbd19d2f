import pytest

from dispatcher.workspace import include_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_lists_the_same_files(world, encoding):
    world.write(world.repo / ".gitignore", "cache/\n.env\n")
    for name in ("cache/keys/a.json", ".env"):
        world.write(world.repo / name, "")
    (world.repo / ".worktreeinclude").write_bytes("\ufeffcache/keys/a.json\r\n.env\r\n".encode(encoding))
    assert include_file.listed(world.repo) == [".env", "cache/keys/a.json"]
