//! The ISA callback as a [`Program`].

use std::collections::HashMap;
use std::ffi::c_void;

use wavesight_sqtt::{CodeObjectId, Generation, Line, Pc, Program};

use crate::types::{IsaCallback, Status};

const FIRST_CAPACITY: usize = 64;
/// A callback that asks for more room than this is not answering with an instruction.
const MAX_CAPACITY: u64 = 1 << 20;

/// Asks the caller for instruction text, once for each address in a decode call.
pub struct CallbackProgram {
    callback: IsaCallback,
    userdata: *mut c_void,
    text: Vec<u8>,
    generation: Generation,
    answered: HashMap<Pc, Line>,
}

impl CallbackProgram {
    /// # Safety
    ///
    /// `callback` must accept `userdata` for as long as this lives, and write no more text than it
    /// is given room for.
    pub unsafe fn new(callback: IsaCallback, userdata: *mut c_void) -> Self {
        let (text, answered) = (vec![0; FIRST_CAPACITY], HashMap::new());
        Self { callback, userdata, text, generation: Generation::Gfx9, answered }
    }

    /// Prepares for the next buffer, which may come from another program at the same raw addresses.
    pub fn begin_buffer(&mut self, generation: Generation) {
        let same_generation = std::mem::replace(&mut self.generation, generation) == generation;
        self.answered.retain(|pc, _| same_generation && pc.code_object != CodeObjectId::NONE);
    }

    fn ask(&mut self, pc: Pc) -> Option<Line> {
        let (mut size, mut length) = (0, self.text.len() as u64);
        let mut call = |text: &mut [u8], length: &mut u64| {
            // SAFETY: see `new`; `length` is at most that of `text`.
            unsafe {
                (self.callback)(text.as_mut_ptr().cast(), &mut size, length, pc, self.userdata)
            }
        };
        let mut status = call(&mut self.text, &mut length);
        if status == Status::OUT_OF_RESOURCES && length <= MAX_CAPACITY {
            self.text.resize(self.text.len().max(length as usize), 0);
            status = call(&mut self.text, &mut length);
        }
        let text = &self.text[..length.min(self.text.len() as u64) as usize];
        (status == Status::SUCCESS && !text.is_empty()).then(|| {
            let size = u32::try_from(size).unwrap_or(u32::MAX);
            Line::from_text(&String::from_utf8_lossy(text), size, self.generation)
        })
    }
}

impl Program for CallbackProgram {
    fn line(&mut self, pc: Pc) -> Option<Line> {
        if let Some(&line) = self.answered.get(&pc) {
            return Some(line);
        }
        let line = self.ask(pc)?;
        self.answered.insert(pc, line);
        Some(line)
    }
}
