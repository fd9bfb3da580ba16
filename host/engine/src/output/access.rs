//! Gives a file that is to replace another the same access, and never more.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, accessat};
use xattr::FileExt;

const ACL: &str = "system.posix_acl_access";

/// A rename needs only the folder's permission, so the file's own is asked for.
pub fn require_writable(path: &Path, found: &Metadata) -> io::Result<()> {
    if found.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// Gives `new` the owner, group, mode and extended attributes of the file at `path`.
pub fn copy(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    // Only root may give a file away; for anyone else it becomes their own.
    let keeps_group =
        fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid()))).is_ok();
    // A file system without extended attributes has none to list.
    let names: Vec<_> = xattr::list(path).into_iter().flatten().collect();
    let group_matters = old.mode() >> 3 & 0o7 != old.mode() & 0o7 || names.iter().any(|name| name == ACL);
    if !keeps_group && group_matters {
        let cause = "you are not in its group, so a new file could not have the same access; write to another name";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
    }
    // It may have one from its folder's default.
    if new.get_xattr(ACL).is_ok_and(|acl| acl.is_some()) {
        new.remove_xattr(ACL)?;
    }
    for name in names.iter().filter(|&name| name != "security.capability") {
        let copied = xattr::get(path, name).and_then(|value| new.set_xattr(name, &value.unwrap_or_default()));
        // Access lists are under `system`. The rest are copied as far as the user may.
        if name.as_encoded_bytes().starts_with(b"system.") {
            copied?;
        }
    }
    new.set_permissions(Permissions::from_mode(old.mode() & 0o777))
}
