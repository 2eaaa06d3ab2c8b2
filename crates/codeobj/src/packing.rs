//! Files that stand in for the real one: compressed, archived, or left on a Git LFS server.

use std::fmt;
use std::path::{Path, PathBuf};

/// How a file is packed. Such files are not read, but named with the command that unpacks them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    /// Compressed with `gzip`.
    Gzip,
    /// Compressed with `xz`.
    Xz,
    /// Compressed with `zstd`.
    Zstd,
    /// Compressed with `bzip2`.
    Bzip2,
    /// A zip archive.
    Zip,
    /// A tar archive that is not compressed.
    Tar,
    /// The few lines of text that Git LFS keeps in place of a file.
    LfsPointer,
}

/// Each packing with the bytes that identify it, and their offset.
const SIGNATURES: [(Packing, usize, &[u8]); 7] = [
    (Packing::Gzip, 0, b"\x1f\x8b\x08"),
    (Packing::Xz, 0, b"\xfd7zXZ\0"),
    (Packing::Zstd, 0, b"\x28\xb5\x2f\xfd"),
    (Packing::Bzip2, 0, b"BZh"),
    (Packing::Zip, 0, b"PK\x03\x04"),
    (Packing::LfsPointer, 0, b"version https://git-lfs."),
    (Packing::Tar, 257, b"ustar"),
];

const COMPRESSED_EXTENSIONS: [&str; 4] = ["gz", "xz", "zst", "bz2"];
const TAR_EXTENSIONS: [&str; 6] = ["tar", "tgz", "txz", "tzst", "tbz", "tbz2"];

impl Packing {
    /// How many of a file's first bytes [`of`](Self::of) needs.
    pub const SIGNATURE_BYTES: usize = 262;

    /// The packing of the file that starts with `start`, if it has one.
    pub fn of(start: &[u8]) -> Option<Self> {
        let has = |offset: usize, signature| {
            start.get(offset..).is_some_and(|it| it.starts_with(signature))
        };
        // An ELF file may have any text at the place of tar's signature.
        let signatures = SIGNATURES.iter().filter(|_| !has(0, b"\x7fELF"));
        signatures.copied().find(|&(_, offset, signature)| has(offset, signature)).map(|one| one.0)
    }

    /// `x.att` for `x.att.gz`, and any other path as it is.
    pub fn uncompressed_path(path: &Path) -> PathBuf {
        if has_extension(path, &COMPRESSED_EXTENSIONS) {
            path.with_extension("")
        } else {
            path.into()
        }
    }

    /// Whether `path` is named like a zip or tar archive, compressed or not.
    pub fn is_archive_name(path: &Path) -> bool {
        has_extension(path, &["zip"]) || is_tar_name(path)
    }

    /// What to do about the file at `path`, as a verb and its object, and the shell command for it.
    pub fn remedy(self, path: &Path) -> (&'static str, String) {
        let folder = shell_word(path.parent().filter(|it| *it != "").unwrap_or(Path::new(".")));
        let untar = |file: &str| {
            // Neither form replaces a file, but GNU tar fails on one unless it is told to skip it.
            let keep = if cfg!(target_os = "linux") { "--skip-old-files" } else { "-k" };
            format!("tar {keep} -xf {file} -C {folder}")
        };
        let (tool, extension) = match self {
            Self::LfsPointer => return ("fetch the file", format!("git -C {folder} lfs pull")),
            Self::Zip => ("unzip -n", "zip"),
            _ if is_tar_name(path) => return ("unpack it", untar(&shell_word(path))),
            Self::Tar => ("", "tar"),
            Self::Gzip => ("gzip -dk", "gz"),
            Self::Xz => ("xz -dk", "xz"),
            Self::Zstd => ("zstd -dk", "zst"),
            Self::Bzip2 => ("bzip2 -dk", "bz2"),
        };
        // The tools go by the extension, and what they unpack may need the file's present name.
        let is_named = has_extension(path, &[extension]);
        let named = if is_named {
            path.into()
        } else {
            Self::uncompressed_path(path).with_added_extension(extension)
        };
        let file = shell_word(&named);
        let rename =
            if is_named { String::new() } else { format!("mv -n {} {file} && ", shell_word(path)) };
        let unpack = match self {
            Self::Tar => untar(&file),
            Self::Zip => format!("{tool} {file} -d {folder}"),
            // A `ui_output` folder has hundreds of JSON files, so one command unpacks them all.
            _ if is_named && has_extension(&path.with_extension(""), &["json"]) => {
                format!("{tool} {folder}/*.json.{extension}")
            }
            _ => format!("{tool} {file}"),
        };
        ("unpack it", rename + &unpack)
    }

    /// What the file at `path` is and what to do about it, as a message.
    pub fn explain(self, path: &Path) -> String {
        let (action, command) = self.remedy(path);
        format!("it is {self}; {action} with: {command}")
    }
}

/// Completes the words "it is".
impl fmt::Display for Packing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gzip => "compressed with gzip",
            Self::Xz => "compressed with xz",
            Self::Zstd => "compressed with zstd",
            Self::Bzip2 => "compressed with bzip2",
            Self::Zip => "a zip archive",
            Self::Tar => "a tar archive",
            Self::LfsPointer => "a Git LFS pointer, not the file itself",
        })
    }
}

fn is_tar_name(path: &Path) -> bool {
    has_extension(&Packing::uncompressed_path(path), &TAR_EXTENSIONS)
}

/// Whether the extension of `path` is one of `extensions`, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

/// `path` as one word of a POSIX shell, which no command takes for an option.
pub fn shell_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into() };
    // Only a NUL cannot be quoted, and no path has one.
    shlex::try_quote(&path).unwrap_or_default().into()
}
