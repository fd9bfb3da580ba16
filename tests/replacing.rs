//! What `-o` does to a file that is already there.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::Folder;

const TRAIL: &str = "{\"Records\":[{\"id\":1}],\"region\":\"eu\"}\n";

#[test]
fn an_input_is_not_replaced_by_what_a_missing_path_left_of_it() {
    for step in [
        "unroll field=records",
        "unroll field=events on_missing=drop",
        "unroll field=Records keep_parent_fields=[zone]",
        "fields keep=Records,zone",
        "drop condition=level != 'error'",
        "if condition=level == 'error' else=[{type: drop, condition: true}]",
        "set field=region value=zone",
    ] {
        let folder = Folder::new().with("in", TRAIL);
        folder.run(&["run", "-q", "-e", step, "-o", "in", "in"]).exited(1, &["no record had"]);
        assert_eq!((folder.read("in").as_str(), folder.names().len()), (TRAIL, 1), "{step}");
    }
}

#[test]
fn a_missing_path_that_cost_nothing_is_only_named() {
    for step in ["fields remove=ssn", "fields keep=Records,region,ssn", "drop condition=ssn == 'x'"] {
        let folder = Folder::new().with("in", TRAIL.replace(':', ": "));
        folder.run(&["run", "-e", step, "-o", "in", "in"]).exited(0, &["no record had `ssn`"]);
        assert_eq!(folder.read("in"), TRAIL, "{step}");
    }
}

#[test]
fn a_read_only_file_is_left_alone() {
    let folder = Folder::new().with("out", "old");
    fs::set_permissions(folder.path("out"), Permissions::from_mode(0o444)).unwrap();
    folder.pipe(&["run", "-e", "fields keep=a", "-o", "out"], "{}").exited(1, &["cannot write out", "read-only"]);
    assert_eq!(folder.read("out"), "old");
}

#[test]
#[cfg(target_os = "linux")]
fn no_signal_leaves_a_temporary_file() {
    use rustix::process::Signal;
    for signal in [Signal::KILL, Signal::HUP, Signal::USR1] {
        let folder = Folder::new().with("out", "old");
        let run = folder.start(&["run", "-e", "fields keep=a", "-o", "out"]);
        run.wait_for_open_file_in(&folder);
        run.signal(signal);
        run.finish();
        assert_eq!(folder.names(), ["out"]);
    }
}

#[test]
#[ignore = "needs setfacl"]
fn an_access_list_is_kept_and_none_is_gained() {
    let script = "mkdir shared; touch listed shared/plain; chmod 600 listed; chmod 640 shared/plain
        setfacl -m user:4242:rw listed; setfacl -d -m user:4242:rw shared
        for file in listed shared/plain; do
            getfacl -n $file >before; echo {} | unspool run -q -e 'fields keep=a' -o $file; getfacl -n $file | diff before - >&2; cat $file
        done";
    assert_eq!(Folder::new().shell(script).succeeded().stdout, "{}\n{}\n");
}

#[test]
#[ignore = "needs strace"]
fn the_file_is_on_disk_before_it_replaces_another_and_the_folder_after() {
    let script = "echo {} >out; unspool check -e 'fields keep=a' >/dev/null
        strace -qq -e trace=fsync,fdatasync,/rename -o calls unspool run -q -e 'fields keep=a' -o out out
        sed 's/rename.*/rename/; s/(.*//' calls";
    assert_eq!(Folder::new().shell(script).succeeded().stdout, "fsync\nrename\nfsync\n");
}

#[test]
#[ignore = "needs root and setpriv, to act as other users"]
fn another_users_file_keeps_its_group_or_is_refused() {
    let script = r#"chmod 777 .; cp "$(command -v unspool)" tool; echo 'steps: []' >p.yaml
        try() {
            rm -f out; echo old >out; chown $1 out; chmod $2 out
            echo {} | setpriv --reuid 4242 --regid 4242 --groups 4300 ./tool run -m p.yaml -o out || true
            echo $(stat -c '%u:%g %a' out) $(cat out)
        }
        try 1:4300 660; try 1:4300 640; try 4242:4301 640; try 1:4301 666"#;
    let run = Folder::new().shell(script).exited(0, &["Permission denied", "not in its group"]);
    assert_eq!(run.stdout, "4242:4300 660 {}\n1:4300 640 old\n4242:4301 640 old\n4242:4242 666 {}\n");
}
