"""The check of imports finds a circle however it is written, and passes what is allowed."""

import pytest
from check_imports import Crate


def circles(tmp_path, files):
    for name, code in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    return [["::".join(module) for module in circle] for circle in Crate(tmp_path).circles()]


@pytest.mark.parametrize(
    "way_back",
    [
        "use crate::a::A;",
        "use crate::{other::Other, a::{self, A as B}};",
        "use super::super::a::A;",
        "use crate::A;",
        "fn f() { crate::a::g(); }",
    ],
)
def test_two_folders_that_import_each_other_fail(tmp_path, way_back):
    files = {"lib.rs": "pub use a::A;", "a/mod.rs": "use crate::b::B;", "b/mod.rs": "", "b/c.rs": way_back}
    assert circles(tmp_path, files) == [["a", "b", "a"]]


def test_a_circle_through_a_folder_further_down_fails(tmp_path):
    files = {"lib.rs": "", "a/mod.rs": "", "a/b/mod.rs": "use super::c::C;", "a/b/d.rs": ""}
    assert circles(tmp_path, files | {"a/c.rs": "use super::b::B;"}) == [["a::b", "a::c", "a::b"]]


def test_comments_strings_tests_and_the_files_of_one_folder_pass(tmp_path):
    files = {
        "lib.rs": "",
        "a/mod.rs": "use crate::d::D;",
        "a/b.rs": "use super::c::C;",
        "a/c.rs": "use super::b::B;",
        "d.rs": '// crate::a::A\nconst S: &str = "crate::a";\n#[cfg(test)]\nmod tests { use crate::a::A; }',
    }
    assert circles(tmp_path, files) == []
