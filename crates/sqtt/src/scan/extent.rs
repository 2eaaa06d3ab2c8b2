//! How far a dispatch reaches.

use std::collections::HashSet;

use super::Scanner;
use super::rdna::past_extras;
use crate::gfx9::engine::Signal;
use crate::gfx9::token::{self, Token};
use crate::rdna::engine::launching_queue;
use crate::rdna::format::{Format, Kind};
use crate::rdna::reader::word_at;
use crate::registers::Queue;
use crate::{Dispatch, Place};

enum Step {
    Launch(Queue),
    Start(Queue, Place),
    End(Place),
    Other,
}

impl Scanner {
    /// Where a [`cut`](Self::cut) must end to hold all waves of `launch`: at the first launch after
    /// the last of them has ended, or else at the end of `chunk`.
    ///
    /// `chunk` is the one that this scanner would scan next, and `launch` comes from its scan.
    pub fn end_of(&self, chunk: &[u8], launch: &Dispatch) -> usize {
        let is_ours = |queue: Queue| (queue.me & 1, queue.pipe) == (launch.me & 1, launch.pipe);
        let offset = usize::try_from(launch.offset).unwrap_or(usize::MAX);
        let mut position = self.clone().pass_over(chunk, self.first_token(), offset);
        let (mut running, mut launching, mut end) = (HashSet::new(), true, None);
        while let Some((step, next)) = match self.format {
            None => gfx9_step(chunk, position),
            Some(format) => rdna_step(format, chunk, position),
        } {
            match step {
                Step::Launch(queue) if position / 2 > offset => {
                    launching &= !is_ours(queue);
                    if running.is_empty() {
                        end.get_or_insert(position / 2);
                        if !launching {
                            break;
                        }
                    }
                }
                // As in a decode, a wave belongs to the latest dispatch of its queue.
                Step::Start(queue, place) if launching && is_ours(queue) => {
                    running.insert(place);
                    end = None;
                }
                Step::End(place) => _ = running.remove(&place),
                _ => {}
            }
            position = next;
        }
        end.unwrap_or(chunk.len())
    }
}

/// The token at a nibble, and the nibble of the next.
fn gfx9_step(chunk: &[u8], position: usize) -> Option<(Step, usize)> {
    let token = Token::read(chunk, position / 2)?;
    let step = match token.kind() {
        token::WAVE_START => {
            let (me, pipe) = (token.byte(token::START_ME), token.byte(token::START_PIPE));
            Step::Start(Queue { me, pipe }, token.place())
        }
        token::WAVE_END => Step::End(token.place()),
        token::REG_CS | token::REG_CS_PRIV
            if matches!(Signal::of(token.write()), Some(Signal::Dispatch)) =>
        {
            Step::Launch(token.write().queue)
        }
        _ => Step::Other,
    };
    Some((step, position + 2 * token.bytes()))
}

fn rdna_step(format: &Format, chunk: &[u8], position: usize) -> Option<(Step, usize)> {
    let (fields, word) = (&format.fields, word_at(chunk, position));
    let row = &format.rows[usize::from(word as u8)];
    let step = match row.kind {
        Kind::WaveStart | Kind::WaveStartLong => {
            let (me, pipe) = (fields.launch.me.byte(word), fields.launch.pipe.byte(word));
            Step::Start(Queue { me, pipe }, fields.start_place.of(word))
        }
        Kind::WaveEnd => Step::End(fields.end_place.of(word)),
        Kind::Initiator => launching_queue(format, word).map_or(Step::Other, Step::Launch),
        _ => Step::Other,
    };
    let end = position + usize::from(row.nibbles);
    (end <= 2 * chunk.len()).then(|| (step, past_extras(format, row.kind, chunk, end)))
}
