//! Lists the names in a zip or tar archive, without unpacking it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use wavesight_codeobj::Packing;

/// A compressed tar archive has no index, so it is expanded in passing, up to this many bytes.
const MAX_EXPANDED_BYTES: u64 = 32 << 20;

/// Gives `visit` each name. It fails if the archive is damaged, or too large to list them all.
pub(super) fn list(
    path: &Path,
    packing: Packing,
    visit: &mut dyn FnMut(PathBuf),
) -> io::Result<()> {
    let file = BufReader::new(File::open(path)?);
    let expanded: Box<dyn Read> = match packing {
        Packing::Zip => {
            let archive = zip::ZipArchive::new(file)?;
            // Some tools on Windows write its separator.
            archive.file_names().flatten().for_each(|name| visit(name.replace('\\', "/").into()));
            return Ok(());
        }
        Packing::Tar => return list_tar(tar::Archive::new(file).entries_with_seek()?, visit),
        Packing::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Packing::Xz => Box::new(lzma_rust2::XzReader::new(file, true)),
        Packing::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        Packing::Zstd => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?)
        }
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    let mut archive = tar::Archive::new(expanded.take(MAX_EXPANDED_BYTES));
    list_tar(archive.entries()?, visit)?;
    if archive.into_inner().limit() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

fn list_tar(
    mut entries: tar::Entries<'_, impl Read>,
    visit: &mut dyn FnMut(PathBuf),
) -> io::Result<()> {
    entries.try_for_each(|entry| entry?.path().map(|name| visit(name.into())))
}
