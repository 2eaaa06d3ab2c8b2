//! Makes a large capture by repeating each trace of a real one behind its header.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;
use wavesight_sqtt::{Generation, Tokens};

const HEADER: usize = 8;

/// A copy of `capture` with `times` the waves, of the traces whose name contains `only`.
pub fn amplify(capture: &Path, times: u64, only: &str) -> Result<TempDir> {
    let copy = TempDir::new()?;
    for entry in WalkDir::new(capture) {
        let entry = entry?;
        let (path, target) = (entry.path(), copy.path().join(entry.file_name()));
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("out") => _ = fs::copy(path, target)?,
            Some("att") if entry.file_name().to_string_lossy().contains(only) => {
                let mut file = BufWriter::new(File::create(target)?);
                repeat(fs::read(path)?, times, &mut file)
                    .with_context(|| path.display().to_string())?;
                // Writing back later would disturb the measurement.
                file.into_inner()?.sync_all()?;
            }
            _ => {}
        }
    }
    Ok(copy)
}

fn repeat(mut trace: Vec<u8>, times: u64, file: &mut impl Write) -> Result<()> {
    let mut tokens = Tokens::new(&trace)?;
    // gfx9 timestamps are absolute, so each repetition's must be later than all before.
    let (mut stamps, mut ticks) = (Vec::new(), 0);
    if tokens.generation() == Generation::Gfx9 {
        for token in &mut tokens {
            let token = token?;
            ticks += (token.raw() >> 4) as u64 & if token.name == "MISC" { 0xFF } else { 1 };
            if token.name == "TIME" {
                stamps.push((token.offset as usize + 2, (token.raw() >> 16) as u64));
            }
        }
        trace.truncate(tokens.offset() as usize);
    } else {
        // Zeros complete a last token that is cut short, and are otherwise padding.
        trace.extend([0; 12]);
    }
    let values = || stamps.iter().map(|&(_, value)| value);
    let span = values().max().unwrap_or(0) - values().min().unwrap_or(0);
    let period = (4 * ticks + span + 1024) & !3;

    file.write_all(&trace[..HEADER])?;
    for repetition in 0..times {
        for &(offset, value) in &stamps {
            trace[offset..offset + 6]
                .copy_from_slice(&(value + repetition * period).to_le_bytes()[..6]);
        }
        file.write_all(&trace[HEADER..])?;
    }
    Ok(())
}
