//! Reads a bounded head and tail of a new file.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// Far more than is shown, so that a secret which the cut would split is seen whole and redacted first.
const END_BYTES: u64 = 16_000;

/// What `path` is, where no folder on the way to it is a symlink.
pub(crate) fn metadata(root: &Path, path: &Path) -> Option<Metadata> {
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    let is_direct =
        folders.all(|folder| fs::symlink_metadata(root.join(folder)).is_ok_and(|found| found.is_dir()));
    fs::symlink_metadata(root.join(path)).ok().filter(|_| is_direct)
}

/// The text of a regular file, or a note in brackets of what it is instead.
pub(crate) fn read(root: &Path, path: &Path) -> String {
    match metadata(root, path) {
        None => "(not on disk)".to_owned(),
        Some(found) if found.is_symlink() => "(symlink, not followed)".to_owned(),
        Some(found) if found.is_dir() => "(a repository of its own)".to_owned(),
        Some(found) if !found.is_file() => "(not a regular file)".to_owned(),
        Some(found) => {
            ends(&root.join(path), found.len()).unwrap_or_else(|cause| format!("(unreadable: {cause})"))
        }
    }
}

fn ends(path: &Path, size: u64) -> io::Result<String> {
    let mut options = File::options();
    // In case the file has just been swapped for a symlink or a pipe.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let mut file = options.read(true).open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(END_BYTES).read_to_end(&mut bytes)?;
    if size > 2 * END_BYTES {
        bytes.splice(0..0, format!("({size} bytes; only its start and end were read)\n").into_bytes());
        bytes.push(b'\n');
        file.seek(SeekFrom::Start(size - END_BYTES))?;
    }
    file.take(END_BYTES).read_to_end(&mut bytes)?;
    Ok(if bytes.contains(&0) {
        format!("(binary, {size} bytes)")
    } else {
        String::from_utf8_lossy(&bytes).into_owned()
    })
}
