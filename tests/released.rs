//! Plugins that were built for the first release keep working. The files in `released/` are never rebuilt.

use crate::support::{Folder, repository};

#[test]
fn a_component_of_interface_1_0_passes_its_own_tests() {
    let cases = repository().join("tests/released");
    assert!(Folder::new().run(&["test", cases.to_str().unwrap()]).succeeded().stdout.ends_with("1 passed, 0 failed\n"));
}

#[test]
fn a_library_of_abi_1_runs() {
    let script = "cc -shared -fPIC $REPOSITORY/tests/released/abi-1.c -o old.so; echo '{} {}' | unspool run --allow-native -e old.so";
    assert_eq!(Folder::new().workshop(script).succeeded().stdout, "{}\n{}\n\"end\"\n");
}
